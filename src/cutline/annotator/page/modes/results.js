// Measures the whole folder with the model, and shows the table.

import { atPage } from "../model/folder.js";
import { go } from "../model/opening.js";
import { inOrder } from "../model/queue.js";
import { state } from "../model/state.js";
import { $, counted, element } from "../panels/dom.js";
import { runJob } from "../panels/jobs.js";
import { note } from "../panels/messages.js";

function cellText(column, value) {
  if (value === undefined) return "";
  if (typeof value !== "number") return value;
  return column.endsWith("_share") ? `${(100 * value).toFixed(1)}%` : value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 4 });
}

function showTable({ rows, tables, folder }) {
  const entries = new Map(state.folder.images.map((entry) => [entry.id, entry]));
  const columns = [...new Set(rows.flatMap(({ cells }) => Object.keys(cells)))];
  const odd = rows.filter(({ doubt }) => doubt);
  const line = ({ image, page, doubt, cells }) => {
    const onclick = () => {
      $("results").close();
      go(() => atPage(entries.get(image), page));
    };
    return element(
      "tr", { className: doubt ? "odd" : "", onclick },
      element("td", {}, element("button", { type: "button" }, entries.get(image).name)),
      ...columns.map((column) => element("td", {}, cellText(column, cells[column]))),
      element("td", { className: "doubt" }, doubt),
    );
  };
  const heads = ["image", ...columns.map((column) => column.replace(/_(?=[a-z]+$)/, " ")), ""];
  const body = element("tbody");
  for (const row of [...odd, ...rows.filter(({ doubt }) => !doubt)]) body.append(line(row));
  $("results-table").replaceChildren(element("thead", {}, element("tr", {}, ...heads.map((head) => element("th", {}, head)))), body);
  const flagged = odd.length ? `, with ${odd.length} to check first` : "";
  $("results-text").textContent = `${counted(rows.length, "row")}${flagged}. Click one to open its image. The tables, label images and overlays are in the sub-folder ${folder}.`;
  $("results-files").replaceChildren(...tables.map((name) => element("a", { href: `api/results/${name}`, download: name }, `↓ ${name}`)));
  $("show-results").hidden = false;
  $("results").showModal();
}

$("measure").onclick = () => inOrder(async () => {
  const status = await runJob("Measuring", "apply", {});
  if (status.state === "done") showTable(status);
  else note("Stopped. What was measured is kept, and the rest follows next time.");
});
$("show-results").onclick = () => $("results").showModal();
