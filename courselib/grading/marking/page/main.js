// The tabs, the marker's name, whether everything is saved, and the keys.

const LISTS = offline ? [] : [{ id: "/students", title: "Students" }, { id: "/team", title: "Team" }];
let tab = null; // a question's id, or a list's

const namesShown = () => $("names").getAttribute("aria-pressed") === "true";
const tabs = () => [...store.questions.filter((question) => question.answers.length), ...LISTS];
const isMarking = () => !$("answers").hidden;

function showTab(id, submission) {
  const chosen = tabs().find((each) => each.id === id) ?? tabs()[0];
  tab = chosen.id;
  history.replaceState(null, "", `${location.pathname}#${encodeURIComponent(tab)}`);
  $("answers").hidden = !chosen.answers;
  $("students").hidden = tab !== "/students";
  $("team").hidden = tab !== "/team";
  setOpen("");
  if (chosen.answers) openQuestion(chosen, submission);
  if (tab === "/team") openTeam();
  if (tab === "/students") {
    const first = () => roll.chosen ?? roll.students.find(needsReview)?.student;
    loadStudents().then(() => first() && openStudent(first()), (error) => fill($("sheet"), error.message));
  }
  showTabs();
}

function switchTab(id) {
  if (!isMarking() || enterTypedMark()) showTab(id);
}

function showTabs() {
  fill($("tabs"), tabs().map((each) => {
    const label = [element("span", { html: each.title }), badgeOf(each)];
    return button(label, () => switchTab(each.id), { "aria-current": each.id === tab, class: !each.answers && "list" });
  }));
}

function badgeOf(each) {
  if (each.id === "/students") {
    const count = roll.students.filter(needsReview).length;
    return count > 0 && element("small", { class: "urgent" }, `${count} to review`);
  }
  if (!each.answers) return null;
  const rubric = rubricOf(each.id);
  const done = each.answers.filter((answer) => !markOf(each, answer.submission, rubric).waiting).length;
  return element("small", { class: done === each.answers.length && "done" }, `${done}/${each.answers.length}`);
}

function showSaving() {
  const [count, undecided] = [store.edits.size, problems().length];
  const failed = undecided || (store.failure && count);
  let [state, text] = count ? ["saving", "Saving…"] : ["saved", "Saved"];
  if (offline) [state, text] = store.downloaded ? ["saved", count ? "Downloaded" : ""] : ["saving", "Kept in this browser only"];
  if (failed) [state, text] = ["failed", `${store.failure ? count : undecided} not saved`];
  Object.assign($("saving"), { textContent: text }).dataset.state = state;

  const retrying = count && !offline ? " Your changes are kept in this tab, and tried again." : "";
  $("trouble").hidden = !store.failure && !undecided;
  fill($("trouble"),
    store.failure && element("span", {}, store.failure + retrying),
    store.failure && count > 0 && button("Download them", downloadEdits),
    undecided > 0 && button(`Decide on ${counted(undecided, "change")} that could not be saved`, showProblems));
}

function showProblems() {
  const rows = problems().map((edit) => {
    const question = store.questions.find((each) => each.id === edit.question);
    const answer = question?.answers.find((each) => each.submission === edit.submission);
    const decide = (overwrite) => () => {
      settle(edit, overwrite);
      showProblems();
      if (tab === "/students" && roll.chosen) send().then(() => openStudent(roll.chosen));
    };
    const isConflict = edit.problem.fate === "conflict";
    return element("div", {},
      element("p", {}, element("b", {}, `${edit.question}${answer ? `, ${labelOf(question, answer)}` : ""}: `), edit.problem.reason),
      element("div", { class: "row" },
        button(isConflict ? "Keep the gradebook's" : "Discard this change", decide(false)),
        isConflict && button(`Use ${edit.marker}'s`, decide(true))));
  });
  fill($("problems"), rows);
  if (rows.length) $("problem-dialog").showModal();
  else $("problem-dialog").close();
}

let redrawing = false;

/** Once for all the changes that one key makes. */
function redraw() {
  if (redrawing) return;
  redrawing = true;
  queueMicrotask(() => {
    redrawing = false;
    showSaving();
    if (!tab) return;
    showTabs();
    if (isMarking()) showMarking();
    if (tab === "/team") showProgress();
  });
}

function toggleNames() {
  $("names").setAttribute("aria-pressed", !namesShown());
  $("names").textContent = namesShown() ? "Hide names" : "Show names";
  showTab(tab, marking.answer?.submission);
}

function askName() {
  const form = $("marker-dialog").querySelector("form");
  form.elements.marker.value = store.marker || setup.marker;
  $("marker-dialog").showModal();
  form.elements.marker.select();
  return new Promise((resolve) => {
    $("marker-dialog").onclose = () => (store.marker ? resolve() : askName().then(resolve));
    form.onsubmit = (event) => {
      event.preventDefault();
      store.marker = form.elements.marker.value.trim().split(/\s+/).join(" ");
      localStorage.setItem("marker", store.marker);
      $("marker").textContent = store.marker;
      $("marker-dialog").close();
    };
  });
}

function onKey(event) {
  const dialog = document.querySelector("dialog[open]");
  if (dialog === $("work-dialog") && event.key === "w") return dialog.close();
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  const presses = event.key === "Enter" && event.target.matches("button, a, summary");
  const isModified = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
  if (!tab || dialog || isTyping || presses || isModified) return;
  const turn = (by) => () => switchTab(tabs().at((tabs().findIndex((each) => each.id === tab) + by) % tabs().length).id);
  const general = { "[": turn(-1), "]": turn(1), "?": () => $("help-dialog").showModal(), n: !offline && toggleNames };
  const action = general[event.key] || (isMarking() && !event.altKey && markingAction(event));
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
}

async function keepInStep() {
  try {
    const regraded = await poll();
    if (!store.edits.size) store.failure = "";
    if (regraded && isMarking()) {
      const typing = document.activeElement; // or the rest of a comment would be read as keys
      showTab(tab, marking.answer.submission);
      typing.focus();
    }
  } catch (error) {
    store.failure = error.message;
  }
  redraw();
  setTimeout(keepInStep, POLL_MS);
}

async function start() {
  Object.assign(store, { onChange: redraw, onProblem: showProblems });
  for (const close of document.querySelectorAll("[data-close]")) close.onclick = () => close.closest("dialog").close();
  $("help-button").onclick = () => $("help-dialog").showModal();
  $("names").onclick = toggleNames;
  $("marker").onclick = () => askName().then(() => showTab(tab));
  $("download").onclick = downloadEdits;
  $("names").hidden = $("marker").disabled = offline;
  $("download").hidden = !offline;
  document.addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => (offline ? !store.downloaded : store.edits.size) && event.preventDefault());
  addEventListener("storage", ({ key }) => { // the same file, open in another tab
    if (key === editsName) redraw(recoverEdits());
  });
  startMarking();
  startStudents();
  startTeam();

  recoverEdits();
  await Promise.all([load(), store.marker || askName()]);
  $("marker").textContent = store.marker;
  $("notice").hidden = true;
  const isMine = (mark) => mark.waiting && (!mark.share || sameName(mark.share, store.marker));
  const waiting = store.questions.find((q) => q.answers.some((answer) => isMine(markOf(q, answer.submission))));
  showTab(decodeURIComponent(location.hash.slice(1)) || waiting?.id);
  redraw();
  if (offline) return;
  keepInStep();
  loadStudents().catch(() => {}); // for the count on its tab, where a failure is shown
}

start().catch((error) => {
  $("notice").hidden = false;
  $("notice").textContent = error.message;
});
