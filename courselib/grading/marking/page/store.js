// The marks as the gradebook has them, and the edits that it does not have yet.
//
// An edit stays in `edits` until the server says that it is on the disk. In a marker's own file
// there is no server, so the edits stay for good, and are what the marker sends back.

const POLL_MS = 3000;
const TIMEOUT_MS = 20000;
const offline = Boolean(setup.share);

const store = {
  marker: offline ? setup.marker : localStorage.getItem("marker") || "",
  page: newId(),
  questions: [],
  rubrics: {},
  marks: {}, // by question, then by submission
  edits: new Map(),
  others: {}, // the marker who has each answer open
  open: "", // the answer on the screen
  newer: null, // somebody else's mark on it, kept back so that no key lands on it unseen
  failure: "", // why the server could not be reached
  downloaded: true,
  revision: null,
  changed: "",
  saves: 0,
  sending: false,
  onChange: () => {},
  onProblem: () => {},
};

const keyOf = (question, id) => JSON.stringify([question, id]);
const keyOfEdit = (edit) => keyOf(edit.question, edit.submission ?? edit.id);
const problems = () => [...store.edits.values()].filter((edit) => edit.problem);
const itemsFirst = (edits) => edits.sort((a, b) => (b.kind === "item") - (a.kind === "item"));

// ---- Asking the server, or the file itself

async function ask(call, args = {}) {
  if (offline) return fromShare[call](args);
  let response;
  try {
    response = await fetch(`${location.pathname}/${call}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-XSRFToken": setup.xsrf },
      body: JSON.stringify(args),
      signal: ["save", "poll"].includes(call) ? AbortSignal.timeout(TIMEOUT_MS) : null,
    });
  } catch {
    throw new Error("The server does not answer.");
  }
  const reply = await response.json().catch(() => ({}));
  if (response.ok && "value" in reply) return reply.value;
  if (response.status === 403) throw new Error("Open the address that the server printed, again.");
  throw new Error(reply.error ?? `The server failed (${response.status}).`);
}

const fromShare = {
  load: () => setup.share,
  answer: ({ question, student }) => setup.share.answers[question][student],
  notebooks({ student }) {
    const { cells, files } = setup.share.submissions[student];
    const whole = cells.map((cell) => ({ ...cell, html: setup.share.texts[cell.html] }));
    return { cells: whole, files: Object.keys(files) };
  },
  file({ student, name }) {
    const { files } = setup.share.submissions[student];
    if (!Object.hasOwn(files, name)) throw new Error(`${name} is too large to be in this file.`);
    return files[name];
  },
  // Markdown is set by the server, so a new comment is shown as it was typed.
  preview: ({ text }) => (Object.hasOwn(setup.share.previews, text) ? setup.share.previews[text] : ""),
};

// ---- What the marker sees: the gradebook, with their own edits on top

function rubricOf(question) {
  const stored = store.rubrics[question] ?? { deducts: true, items: [] };
  const items = new Map(stored.items.map((item) => [item.id, item]));
  let edited = false;
  for (const edit of store.edits.values()) {
    if (edit.kind !== "item" || edit.question !== question || edit.problem) continue;
    edited = true;
    if (edit.item) items.set(edit.id, { id: edit.id, ...edit.item });
    else items.delete(edit.id);
  }
  if (!edited) return stored;
  const inUse = Object.values(store.marks[question]).some((mark) => mark.entry.items.length);
  const first = [...items.values()].find((item) => item.points);
  return { deducts: inUse ? stored.deducts : !first || first.points < 0, items: [...items.values()] };
}

/** As `Rubric.total` in Python, which has the last word. */
function total(rubric, ids, points, adjustment = 0) {
  const within = (mark) => Math.min(Math.max(mark, 0), points);
  const applied = rubric.items.filter((item) => ids.includes(item.id));
  const sum = applied.reduce((mark, item) => mark + item.points, rubric.deducts ? points : 0);
  return rounded(within(within(sum) + adjustment));
}

function markOf(question, submission, rubric = rubricOf(question.id)) {
  const stored = store.marks[question.id][submission];
  const edit = store.edits.get(keyOf(question.id, submission));
  const entry = edit?.entry ?? stored.entry;
  let manual = entry.points;
  if (entry.items.length) {
    const isCurrent = !edit && !stored.stale && rubric === store.rubrics[question.id];
    manual = isCurrent ? stored.manual : total(rubric, entry.items, question.points, entry.points);
  }
  const [score, stale] = [manual ?? stored.auto, stored.stale && !edit];
  const unsaved = Boolean(edit && !offline && (edit.problem || store.failure));
  const marker = edit?.marker ?? stored.marker;
  return { ...stored, entry, manual, score, stale, unsaved, marker, waiting: score == null || stale };
}

// ---- Editing

// A form that was filled in a while ago passes what it showed then, which the store may have left.

function editMark(question, submission, entry, { wait = 0, shown = store.marks[question][submission] } = {}) {
  const { items, points, extra, comment } = entry;
  const tidy = { items: [...items].sort(), points, extra, comment: comment.toWellFormed() };
  const edit = { kind: "mark", question, submission, answer: shown.answer, entry: tidy };
  addEdit(edit, shown.entry, (earlier) => earlier.entry, wait);
}

function editItem(question, id, item, shown = storedItem(question, id)) {
  addEdit({ kind: "item", question, id, item }, shown, (earlier) => earlier.item, 0);
}

function storedItem(question, id) {
  const item = store.rubrics[question].items.find((each) => each.id === id);
  return item ? { text: item.text, points: item.points } : null;
}

function addEdit(edit, shown, stateOf, wait) {
  const earlier = store.edits.get(keyOfEdit(edit));
  // A state that has left this page may be in the gradebook by now, and is then no conflict.
  const seen = earlier ? [...earlier.seen, ...(earlier.sent ? [stateOf(earlier)] : [])] : [shown];
  const answer = earlier?.answer ?? edit.answer;
  store.edits.set(keyOfEdit(edit), { ...edit, answer, seen, marker: store.marker });
  store.downloaded = false;
  keepEdits();
  clearTimeout(store.timer);
  store.timer = setTimeout(send, wait);
}

/** Take the gradebook's state in place of this edit, or else put the edit over that state. */
function settle(edit, overwrite) {
  store.edits.delete(keyOfEdit(edit));
  if (overwrite) {
    const { question, submission, id } = edit;
    const seen = [edit.kind === "item" ? storedItem(question, id) : store.marks[question][submission].entry];
    store.edits.set(keyOfEdit(edit), { ...edit, seen, problem: undefined });
  }
  keepEdits();
  send();
}

// ---- Keeping edits across a reload, and handing them over as a file

const editsName = `courselib edits ${setup.assignment} ${offline ? setup.id : location.pathname}`;
const editsStorage = () => (offline ? localStorage : sessionStorage);

function keepEdits() {
  try {
    const kept = { edits: [...store.edits.values()], downloaded: store.downloaded };
    editsStorage().setItem(editsName, JSON.stringify(kept));
    if (offline) store.failure = "";
  } catch {
    if (offline) store.failure = "This browser cannot keep marks: download them before you close it.";
  }
  store.onChange();
}

function recoverEdits() {
  const { edits = [], downloaded = true } = JSON.parse(editsStorage().getItem(editsName) ?? "{}");
  store.edits = new Map(edits.map((edit) => [keyOfEdit(edit), edit]));
  store.downloaded = downloaded;
}

function downloadEdits() {
  const edits = itemsFirst([...store.edits.values()]);
  const file = { format: setup.format, assignment: setup.assignment, edits };
  download(`${setup.assignment}-marks-${store.marker}.json`, JSON.stringify(file, null, 1));
  for (const edit of edits) edit.sent = true;
  store.downloaded = true;
  keepEdits();
}

// ---- Keeping in step with the server

async function send() {
  const changes = itemsFirst([...store.edits.values()].filter((edit) => !edit.problem));
  if (offline || store.sending || !changes.length) return;
  store.sending = true;
  try {
    await deliver(changes);
    store.failure = "";
  } catch (error) {
    store.failure = error.message;
  }
  store.sending = false;
  keepEdits();
  if (changes.some((edit) => edit.problem)) store.onProblem();
  if (!store.failure) send();
}

async function deliver(changes) {
  for (const edit of changes) edit.sent = true;
  store.saves += 1;
  const reply = await ask("save", { changes });
  store.saves += 1;
  if (reply.marks) takeState(reply, true);
  reply.receipts.forEach(({ fate, reason, mark }, number) => {
    const edit = changes[number];
    const key = keyOfEdit(edit);
    if (mark) (store.marks[edit.question] ??= {})[edit.submission] = mark;
    if (key === store.open) store.newer = null;
    if (fate !== "saved") edit.problem = { fate, reason };
    else if (store.edits.get(key) === edit) store.edits.delete(key);
  });
}

function takeState({ rubrics, marks }, afterOwnEdit = false) {
  store.rubrics = rubrics;
  if (store.open) {
    const [question, submission] = JSON.parse(store.open);
    const [shown, now] = [store.marks[question][submission], marks[question]?.[submission]];
    const isTheirs = now && !equal(shown.entry, now.entry) && !(afterOwnEdit && now.marker === store.marker);
    store.newer = isTheirs ? now : null;
    if (isTheirs) marks[question][submission] = shown;
  }
  Object.assign(store.marks, marks);
}

function setOpen(key) {
  if (store.newer) {
    const [question, submission] = JSON.parse(store.open);
    store.marks[question][submission] = store.newer;
  }
  Object.assign(store, { open: key, newer: null });
}

async function load() {
  const data = await ask("load");
  Object.assign(store, { questions: data.questions, revision: data.revision, changed: "" });
  takeState(data);
}

/** Gives true if the answers themselves have changed. */
async function poll() {
  await send();
  const { page, marker, open, changed: since, saves, sending } = store;
  const news = await ask("poll", { page, marker, open, since });
  store.others = news.others;
  if (!equal(news.revision, store.revision)) {
    await load();
    return true;
  }
  if (news.marks && saves === store.saves && !sending) { // or a save may have overtaken it
    takeState(news);
    store.changed = news.changed;
  }
  return false;
}
