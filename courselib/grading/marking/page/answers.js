// One question at a time: the queue of answers, the one being read, and its mark and comment.

const READ_AHEAD = 3;
const TYPING_MS = 800; // of quiet, after which a comment is sent
const SUGGESTIONS = 3;

const marking = {
  question: null,
  answer: null,
  rows: new Map(), // of the queue, by answer
  texts: new Map(), // promises of answers' HTML
  history: [],
  previewed: null,
};

const currentMark = () => markOf(marking.question, marking.answer.submission);
const twinsOf = (answer) => marking.question.answers.filter((each) => each.batch === answer.batch && each !== answer);

function labelOf(question, answer) {
  return namesShown() ? answer.name || answer.student : `Answer ${question.answers.indexOf(answer) + 1}`;
}

/** The marker's own share, and what waits and is nobody's. With no such answers, all of them. */
function queueOf(question) {
  const marks = store.marks[question.id];
  const isSplit = question.answers.some((answer) => marks[answer.submission].share);
  const mine = question.answers.filter(({ submission }) => {
    const { share, manual, auto, stale, marker } = marks[submission];
    return share ? sameName(share, store.marker) : stale || (manual ?? auto) == null || sameName(marker, store.marker);
  });
  return isSplit && $("mine").checked && mine.length ? mine : question.answers;
}

/** The unmarked answers from here on, and round again. Those that others have open come last. */
function upcoming() {
  const { question, answer } = marking;
  const [queue, rubric] = [queueOf(question), rubricOf(question.id)];
  const at = queue.indexOf(answer);
  const onward = [...queue.slice(at + 1), ...queue.slice(0, Math.max(at, 0))];
  const waiting = onward.filter((each) => markOf(question, each.submission, rubric).waiting);
  const isFree = (each) => !store.others[keyOf(question.id, each.submission)];
  return [...waiting.filter(isFree), ...waiting.filter((each) => !isFree(each))];
}

function openQuestion(question, submission) {
  Object.assign(marking, { question, answer: null });
  for (const part of ["statement", "model", "notes"]) $(part).innerHTML = question[part];
  $("points").textContent = formatted(question.points);
  listAnswers();
  const asked = question.answers.find((answer) => answer.submission === submission);
  openAnswer(asked ?? upcoming()[0] ?? queueOf(question)[0]);
}

function listAnswers() {
  const { answers } = marking.question;
  const sizes = {};
  for (const { batch } of answers) sizes[batch] = (sizes[batch] ?? 0) + 1;
  marking.rows = new Map(answers.map((answer) => {
    const parts = [element("span", {}, labelOf(marking.question, answer)), element("b"), element("small", {}, answer.snippet)];
    const attributes = { class: sizes[answer.batch] > 1 ? "listed twin" : "listed", tabindex: -1 };
    return [answer, button(parts, () => leaveFor(answer), attributes)];
  }));
  $("queue-list").replaceChildren(...[...marking.rows.values()].map((row) => element("li", {}, row)));
}

function textOf(answer) {
  const { id } = marking.question;
  const key = keyOf(id, answer.submission) + store.marks[id][answer.submission].answer;
  if (!marking.texts.has(key)) {
    const text = ask("answer", { question: id, student: answer.student });
    marking.texts.set(key, text);
    text.catch(() => marking.texts.delete(key));
  }
  return marking.texts.get(key);
}

/** A mark that was typed and cannot be read must not be left behind unnoticed. */
function leaveFor(answer) {
  if (answer && enterTypedMark()) openAnswer(answer);
}

async function openAnswer(answer) {
  marking.rows.get(marking.answer)?.removeAttribute("aria-current");
  marking.answer = answer;
  setOpen(keyOf(marking.question.id, answer.submission));
  marking.rows.get(answer).setAttribute("aria-current", "true");
  $("answer-pane").focus();
  showMarkError("");
  showMarking();
  marking.rows.get(answer).scrollIntoView({ block: "nearest" });
  fill($("answer"));
  fill($("attached"), filesView(answer.student, answer.files));
  const text = textOf(answer);
  upcoming().slice(0, READ_AHEAD).forEach(textOf);
  const view = await text.then(
    (html) => element("div", { html: html || "<p>See the whole notebook.</p>" }),
    (error) => element("p", { class: "error" }, `This answer could not be loaded. ${error.message}`),
  );
  if (marking.answer !== answer) return;
  fill($("answer"), view);
  $("answer-pane").scrollTop = 0;
}

function step(by) {
  const queue = queueOf(marking.question);
  leaveFor(queue[queue.indexOf(marking.answer) + by]);
}

function nextUnmarked() {
  if (!enterTypedMark()) return;
  $("answer-pane").focus();
  leaveFor(upcoming()[0]);
}

// ---- Showing

function showMarking() {
  const { question, answer } = marking;
  const mark = currentMark();
  $("who").textContent = labelOf(question, answer);
  $("marked-by").textContent = mark.manual != null && mark.marker ? `by ${mark.marker}` : "";
  if (mark.entry.extra) $("marked-by").append(` ${signed(mark.entry.extra)} extra`);
  if (document.activeElement !== $("mark") && !$("mark-error").textContent) {
    $("mark").value = $("mark").dataset.shown = mark.score ?? "";
  }
  if (document.activeElement !== $("comment")) $("comment").value = mark.entry.comment;
  $("undo").disabled = !marking.history.length;
  showRubric(question, mark.entry, toggleItem);
  showFlags(mark, showQueue());
  showComment(mark.entry.comment);
}

/** Gives the number of answers that wait. Only rows that have changed are touched. */
function showQueue() {
  const { question } = marking;
  const [queue, rubric] = [new Set(queueOf(question)), rubricOf(question.id)];
  let waiting = 0;
  for (const [answer, row] of marking.rows) {
    const mark = markOf(question, answer.submission, rubric);
    if (mark.waiting && queue.has(answer)) waiting += 1;
    const text = mark.unsaved ? "not saved" : mark.stale ? "changed" : mark.waiting ? "" : formatted(mark.score);
    const cell = row.children[1];
    if (cell.textContent !== text) {
      cell.textContent = text;
      cell.className = mark.unsaved ? "unsaved" : mark.waiting ? "waiting" : "";
    }
    if (row.parentNode.hidden === queue.has(answer)) row.parentNode.hidden = !queue.has(answer);
  }
  $("progress").textContent = `${queue.size - waiting} of ${queue.size} marked`;
  $("mine-label").hidden = $("mine").checked && queue.size === question.answers.length;
  return waiting;
}

function showFlags(mark, waiting) {
  const flag = (kind, text, ...more) => element("p", { class: kind }, element("span", {}, text), ...more);
  const [twins, left] = [twinsOf(marking.answer), twinsToMark()];
  const other = store.others[store.open];
  const spread = button([`Mark ${left.length} the same `, keyCap("A")], markTwins, { disabled: mark.waiting });
  fill($("flags"),
    mark.unsaved && flag("unsaved", "This mark is not saved."),
    store.newer && flag("", `${store.newer.marker || "Someone"} has just marked this answer.`,
      button("Show theirs", () => openAnswer(marking.answer))),
    other && !store.newer && flag("", `${other} has this answer open too.`),
    mark.share && !sameName(mark.share, store.marker) && flag("", `This answer is in ${mark.share}'s share.`),
    mark.stale && flag("", "The answer, or its points, changed after it was marked.",
      button(["Keep the mark ", keyCap("K")], keepMark)),
    twins.length > 0 && flag("twins", `Identical to ${counted(twins.length, "other")}.`, left.length > 0 && spread),
    !waiting && !store.failure && !problems().length && flag("finished", "Every answer here has its mark."));
}

async function showComment(text) {
  const uses = new Map();
  for (const { submission } of marking.question.answers) {
    const key = keyOf(marking.question.id, submission);
    const { comment } = (store.edits.get(key) ?? store.marks[marking.question.id][submission]).entry;
    if (comment && comment !== text) uses.set(comment, (uses.get(comment) ?? 0) + 1);
  }
  const matching = [...uses.keys()].filter((used) => used.toLowerCase().includes(text.toLowerCase()));
  const commonest = matching.sort((a, b) => uses.get(b) - uses.get(a)).slice(0, SUGGESTIONS);
  const reuse = (comment) => {
    $("answer-pane").focus();
    change({ ...currentMark().entry, comment });
  };
  fill($("reuse"), commonest.map((used) => button(`↩ ${used}`, () => reuse(used), { class: "quiet", title: used })));

  if (marking.previewed === text) return;
  marking.previewed = text;
  const html = text && (await ask("preview", { text }).catch(() => ""));
  if (marking.previewed === text) $("preview").innerHTML = html;
}

function showMarkError(message) {
  $("mark-error").textContent = message && `Not saved: ${message}`;
  $("mark").setAttribute("aria-invalid", Boolean(message));
}

// ---- Marking

function change(entry, answers = [marking.answer]) {
  const { question, answer } = marking;
  const before = answers.map(({ submission }) => [submission, markOf(question, submission).entry]);
  marking.history.push({ question: question.id, submission: answer.submission, before });
  showMarkError("");
  for (const { submission } of answers) editMark(question.id, submission, entry);
}

function undo() {
  const last = marking.history.pop();
  if (!last) return;
  showTab(last.question, last.submission);
  for (const [submission, entry] of last.before) {
    if (sameName(markOf(marking.question, submission).marker, store.marker)) editMark(last.question, submission, entry);
  }
}

const toggleItem = (item) => item && change(withItem(currentMark().entry, item.id));
const giveMark = (points) => change({ ...currentMark().entry, items: [], points });
const keepMark = () => currentMark().stale && change(currentMark().entry);

function twinsToMark() {
  const rubric = rubricOf(marking.question.id);
  return twinsOf(marking.answer).filter(({ submission }) => {
    const mark = markOf(marking.question, submission, rubric);
    if (sameName(mark.marker, store.marker)) return mark.waiting || !equal(mark.entry, currentMark().entry);
    return mark.score == null && !mark.entry.comment;
  });
}

function markTwins() {
  if (!currentMark().waiting && twinsToMark().length) change(currentMark().entry, twinsToMark());
}

/** Gives false if the box holds an impossible mark. */
function enterTypedMark() {
  const { value, dataset } = $("mark");
  if (value === dataset.shown) {
    showMarkError("");
    return true;
  }
  try {
    const mark = value.trim() ? readNumber(value, 0, marking.question.points) : null;
    dataset.shown = value;
    change(withMark(currentMark().entry, mark, marking.question));
    return true;
  } catch (error) {
    showMarkError(error.message);
    return false;
  }
}

const showWhole = () => showWork(marking.answer.student, labelOf(marking.question, marking.answer), marking.question.id);

const MARKING_KEYS = {
  Enter: nextUnmarked,
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  f: () => giveMark(marking.question.points),
  z: () => giveMark(0),
  m: () => $("mark").select(),
  c: () => $("comment").focus(),
  a: markTwins,
  k: keepMark,
  u: undo,
  w: showWhole,
  r: () => openItem(marking.question, null),
};

/** The action for this key, if it has one. Digits go by their place, as on a French keyboard. */
function markingAction(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  if (!digit) return MARKING_KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  const item = rubricOf(marking.question.id).items[(Number(digit) + 9) % 10];
  const edits = event.shiftKey && event.key !== digit;
  return item && (edits ? () => openItem(marking.question, item) : () => toggleItem(item));
}

function startMarking() {
  const clicks = { next: "Enter", previous: "ArrowLeft", following: "ArrowRight", full: "f", zero: "z", undo: "u", whole: "w", "add-item": "r" };
  for (const [id, key] of Object.entries(clicks)) $(id).onclick = MARKING_KEYS[key];
  $("mine").onchange = () => openAnswer(marking.answer);
  $("mark").onchange = enterTypedMark;
  $("mark").onkeydown = (event) => {
    if (event.key === "Enter") nextUnmarked();
    if (event.key !== "Escape") return;
    $("mark").value = $("mark").dataset.shown;
    showMarkError("");
    $("answer-pane").focus();
  };
  $("comment").oninput = () => {
    const entry = { ...currentMark().entry, comment: $("comment").value };
    editMark(marking.question.id, marking.answer.submission, entry, { wait: TYPING_MS });
  };
  $("comment").onkeydown = (event) => {
    if (event.key === "Escape") $("answer-pane").focus();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) nextUnmarked();
  };
  // A clicked button must not keep the focus, or Enter would press it again.
  $("answers").onmousedown = (event) => {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    if (!event.target.closest("#reuse")) $("answer-pane").focus();
  };
}
