"""Open images of any size: their pages, their levels of detail, and pictures of them."""
