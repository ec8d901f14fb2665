// Downloads, and data sets in and out.

import { refreshList, showList } from "../model/classes.js";
import { edit } from "../model/editing.js";
import { refreshProgress } from "../model/folder.js";
import { reopen } from "../model/opening.js";
import { inOrder } from "../model/queue.js";
import { state } from "../model/state.js";
import { $, ask } from "./dom.js";
import { download, runJob } from "./jobs.js";
import { warn } from "./messages.js";

function tell({ notes = [], problems = [] }) {
  warn("report", notes.join("\n"), {}, "news");
  warn("skipped", problems.join("\n"));
}

for (const what of ["mask", "cutout"]) {
  $(`get-${what}`).onclick = () => edit(async (work) => {
    download(await runJob("Writing", `download/${work.entry.id}`, { what, ...work.about }));
  });
}

function offerExact() {
  $("export-exact").disabled = !/polygons|yolo|qupath/.test($("format").value);
}

$("format").onchange = offerExact;
$("export").onclick = async () => {
  offerExact();
  if (!(await ask($("exporting")))) return;
  const [format, polygons] = $("format").value.split(" ");
  const query = { format, polygons: Boolean(polygons), exact: $("export-exact").checked && !$("export-exact").disabled };
  inOrder(async () => {
    tell({});
    const status = await runJob("Exporting", "export", query);
    download(status);
    if (status.state === "done") tell(status);
  });
};

async function importOntoImage(work, files) {
  const status = await runJob("Importing", `import/${work.entry.id}`, work.about, files);
  if (status.state !== "done") return;
  showList(status.classes);
  if (status.objects.length) work.import(status.objects);
  tell(status);
}

async function importIntoFolder(files) {
  const query = { add: $("import-add").checked, cut_boxes: $("import-cut").checked, method: state.method };
  try {
    const status = await runJob("Importing", "import", query, files);
    tell(status.notes ? status : { notes: ["The import was stopped. What it had saved stays; import again for the rest."] });
  } finally {
    await Promise.all([refreshList(), refreshProgress()]);
    reopen();
  }
}

$("import").onclick = () => $("importing").showModal();
$("importing").onchange = () => ($("import-options").disabled = $("import-here").checked);
for (const source of ["files", "folder"]) {
  const input = $(`import-${source}`);
  $(`choose-${source}`).onclick = () => input.click();
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (!files.length) return;
    $("importing").close();
    tell({});
    if ($("import-here").checked) edit((work) => importOntoImage(work, files));
    else inOrder(() => importIntoFolder(files));
  };
}
