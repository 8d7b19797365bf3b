// Who marks what, how far they are, markers' own files, and the log.

function sharesOf(question) {
  const [rubric, shares] = [rubricOf(question.id), new Map()];
  const of = (name) => shares.get(name) ?? shares.set(name, { marked: 0, left: 0 }).get(name);
  for (const { submission } of question.answers) {
    const mark = markOf(question, submission, rubric);
    if (mark.waiting) of(mark.share || "Anyone").left += 1;
    else if (mark.manual != null) of(mark.marker || "In formgrader").marked += 1;
  }
  return shares;
}

function shareRows(question) {
  return [...sharesOf(question)].map(([name, { marked, left }]) => element("tr", {},
    element("td", { style: "width: 30%" }, name),
    element("td", {}, element("progress", { value: marked, max: marked + left, "aria-label": name })),
    element("td", { class: "num" }, `${marked} marked, ${left} to go`)));
}

function shareCard(question) {
  const assigned = new Set(question.answers.map((answer) => store.marks[question.id][answer.submission].share));
  const names = element("input", {
    class: "wide",
    value: [...assigned].filter(Boolean).join(", "),
    placeholder: "One marker for the whole question, or several with commas between",
    "aria-label": `Markers of ${question.id}`,
  });
  const submit = (event) => {
    event.preventDefault();
    const markers = names.value.split(",").map((name) => name.trim()).filter(Boolean);
    report(async () => {
      await ask("split", { question: question.id, markers });
      await load();
      showProgress();
    });
  };
  return element("section", { class: "card" },
    element("h2", { html: question.title }),
    element("table", { class: "share", style: "margin-bottom: .6rem" }),
    element("form", { class: "row", onsubmit: submit }, names, element("button", {}, "Share out the unmarked answers")));
}

function showProgress() {
  document.querySelectorAll("#shares table").forEach((table, number) => fill(table, shareRows(store.questions[number])));
}

async function showLog() {
  const titles = ["Time", "Marker", "Student", "What", "From", "To", "Why"];
  const rows = (await ask("log")).map((change) => {
    const time = new Date(`${change.time.replace(" ", "T")}Z`).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const student = namesShown() || !change.student ? change.student : "(hidden)";
    const cells = [time, change.marker, student, change.what, formatted(change.old), formatted(change.new), change.cause];
    return element("tr", {}, cells.map((text, n) => element("td", { style: n < 6 && "white-space: nowrap" }, text)));
  });
  fill($("log"), element("tr", {}, titles.map((title) => element("th", {}, title))), rows);
}

function openTeam() {
  fill($("shares"), store.questions.map(shareCard));
  showProgress();
  report(showLog);
}

async function report(job) {
  const said = await job().then((text) => ({ text }), (error) => ({ text: error.message, failed: true }));
  $("team-message").textContent = said.text ?? "";
  $("team-message").className = said.failed ? "error" : "";
}

/** The file's edits are sent as they are. Those that conflict wait here for a decision. */
async function mergeFile(file) {
  const data = await file.text().then(JSON.parse).catch(() => null);
  if (data?.format !== setup.format || !Array.isArray(data.edits)) throw new Error(`${file.name} is not a file of marks.`);
  if (data.assignment !== setup.assignment) throw new Error(`${file.name} holds marks for ${data.assignment}.`);
  if (store.edits.size) throw new Error("First settle the marks that are not saved.");
  const edits = data.edits.map((edit) => ({ ...edit, problem: undefined }));
  await deliver(edits);
  const left = edits.filter((edit) => edit.problem);
  for (const edit of left) store.edits.set(keyOfEdit(edit), edit);
  keepEdits();
  if (left.length) store.onProblem();
  await showLog();
  return `Merged ${edits.length - left.length} of ${counted(edits.length, "change")}.`;
}

function startTeam() {
  $("share-form").onsubmit = (event) => {
    event.preventDefault();
    const marker = event.target.elements.marker.value.trim();
    report(async () => download(`${setup.assignment}-${marker}.html`, await ask("share", { marker })));
  };
  $("merge").onchange = async ({ target }) => {
    if (target.files.length) await report(() => mergeFile(target.files[0]));
    target.value = "";
  };
}
