// Starts the page. model/ holds the work and talks to the server, stage/ is the picture and what
// is drawn on it, panels/ are the controls round it, and modes/ add Regions and Colours.

import { json } from "./model/api.js";
import { atPage, refreshProgress } from "./model/folder.js";
import { go } from "./model/opening.js";
import { inOrder } from "./model/queue.js";
import { state, update } from "./model/state.js";
import "./modes/colours.js";
import "./panels/classes.js";
import "./panels/files.js";
import "./panels/keys.js";
import { note, warn } from "./panels/messages.js";
import "./stage/bearings.js";
import "./stage/render.js";

// Whatever the user asked for and did not get is said here, and stays until it is closed.
addEventListener("unhandledrejection", (event) => {
  // Firefox aborts the requests of a page that is being left, which is no failure.
  if (event.reason.name === "AbortError") event.preventDefault();
  else warn("refused", event.reason.message);
});

go(async () => {
  const folder = await json("folder");
  folder.images.forEach((entry, place) => (entry.place = place));
  update({ folder, method: folder.method });
  refreshProgress();
  const [wanted, page] = location.hash.slice(1).split("/");
  const named = folder.images.find(({ name }) => encodeURIComponent(name) === wanted);
  return named ? atPage(named, Math.max(parseInt(page), 0) || null) : folder.images.find(({ id }) => id === folder.last);
});
inOrder(() => {
  if (state.work && !state.work.objects.length) note("Stroke or click the object. Draw with the right button on what is not.");
});
