// The class, student by student: settle what needs review, override a test, excuse a student.

const roll = { students: [], chosen: null };

const needsReview = (student) => student.status === "needs_review" || student.stale;
const inWords = (status) => status.replace("_", " ");

function nameOf(student) {
  if (!namesShown()) return `Student ${roll.students.indexOf(student) + 1}`;
  return student.name ? `${student.name} (${student.student})` : student.student;
}

async function loadStudents() {
  roll.students = await ask("students");
  listStudents();
  showTabs();
}

function listStudents() {
  const words = $("search").value.trim().toLowerCase();
  const wanted = (each) => words
    ? `${each.name} ${each.student} ${each.group}`.toLowerCase().includes(words)
    : $("filter").value === "all" || needsReview(each) || each.student === roll.chosen;
  const rows = roll.students.filter(wanted).map((student) => {
    const parts = [
      element("span", {}, nameOf(student)),
      element("b", { class: student.score == null ? "waiting" : "" }, student.score == null ? inWords(student.status) : formatted(student.score)),
      element("small", {}, student.review || student.excusal || (student.stale ? "changed after it was marked" : student.late)),
    ];
    const attributes = { class: "listed", "aria-current": student.student === roll.chosen };
    return element("li", {}, button(parts, () => openStudent(student.student), attributes));
  });
  fill($("student-list"), rows);
  if (!roll.chosen) {
    const advice = "Choose a student to see their files, override a test or excuse them.";
    fill($("sheet"), element("p", { class: "muted" }, roll.students.some(needsReview) ? "" : "Nothing needs review. ", advice));
  }
}

async function openStudent(id) {
  roll.chosen = id;
  listStudents();
  const student = roll.students.find((each) => each.student === id);
  try {
    const work = await ask("submission", { student: student.graded_as });
    if (roll.chosen !== id) return;
    for (const cell of work.cells) (store.marks[cell.id] ??= {})[cell.submission] = cell.mark;
    const cards = [summaryCard(student, work), !student.outdated && cellsCard(work.cells), excusalCard(student)];
    fill($("sheet"), cards);
  } catch (error) {
    fill($("sheet"), element("p", { class: "error" }, error.message));
  }
}

/** After an edit, once the server has it. What is being typed in the other rows stays. */
async function reopenStudent() {
  await send();
  await loadStudents().catch(() => {});
  const student = roll.students.find((each) => each.student === roll.chosen);
  if ($("standing")) fill($("standing"), standingOf(student));
}

function standingOf(student) {
  const score = student.score == null ? inWords(student.status) : `${formatted(student.score)} / ${formatted(student.max_score)}`;
  const facts = [
    student.group && `Group ${student.group}: marks count for every member.`,
    student.extra_credit && `Includes ${formatted(student.extra_credit)} extra credit.`,
    student.late_penalty && `Late penalty ${formatted(student.late_penalty)}: ${student.late}.`,
  ];
  return [
    element("h2", {}, `${nameOf(student)}: ${score}`),
    student.review && element("p", { class: "cause" }, student.review),
    element("p", { class: "muted" }, facts.filter(Boolean).join(" ")),
  ];
}

function summaryCard(student, work) {
  const whole = button("The notebook as it was graded", () => showWork(student.graded_as, nameOf(student), null), { class: "quiet" });
  return element("section", { class: "card" },
    element("div", { id: "standing" }, standingOf(student)),
    work.repairs.map((repair) => element("p", { class: "muted" }, `Repaired: ${repair}`)),
    filesView(student.graded_as, work.files),
    work.cells.length > 0 && whole);
}

function cellsCard(cells) {
  if (!cells.length) return null;
  const rows = cells.map(cellRow);
  const zeroes = () => {
    for (const row of rows.filter((each) => each.matches(".waiting") && !each.elements.mark.value)) {
      row.elements.mark.value = "0";
      row.requestSubmit();
    }
  };
  const titles = ["", "Automatic", "Mark", "Extra", "Reason or comment, for the student"];
  return element("section", { class: "card" },
    element("div", { class: "cell-row muted", style: "border: 0" }, titles.map((title) => element("span", {}, title))),
    rows,
    rows.some((row) => row.matches(".waiting")) && button("Give 0 wherever there is no score", zeroes));
}

function cellRow(cell) {
  const mark = markOf(cell, cell.submission);
  const field = (name, value, label) => element("input", { name, value, autocomplete: "off", "aria-label": `${label} for ${cell.id}` });
  const error = element("p", { class: "error", role: "alert" }, mark.stale && "This changed after it was marked. Save to keep the mark.");
  const detail = element("div", { class: "detail", hidden: true },
    cell.code && element("div", { html: cell.code }), cell.verdict && element("pre", {}, cell.verdict));
  const isQueued = store.questions.some((q) => q.id === cell.id && q.answers.some((a) => a.submission === cell.submission));
  const open = () => (isQueued ? showTab(cell.id, cell.submission) : detail.toggleAttribute("hidden"));
  const comment = element("textarea", { name: "comment", rows: 1, "aria-label": `Reason for ${cell.id}` }, mark.entry.comment);
  const row = element("form", { class: mark.waiting ? "cell-row waiting" : "cell-row" },
    button(element("span", { html: cell.title }), open, { class: "quiet" }),
    element("span", {}, formatted(mark.auto)),
    element("label", {}, field("mark", mark.manual, "Mark"), ` / ${formatted(cell.points)}`),
    field("extra", mark.entry.extra || null, "Extra credit"),
    comment, element("button", {}, "Save"), error, detail);
  comment.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    row.requestSubmit();
  };
  row.oninput = () => (error.textContent = "Not saved yet.");
  row.onsubmit = (event) => {
    event.preventDefault();
    try {
      editMark(cell.id, cell.submission, entryOfRow(row.elements, cell, mark.entry), { shown: mark });
      error.textContent = "";
      mark.entry = markOf(cell, cell.submission).entry;
      row.classList.toggle("waiting", markOf(cell, cell.submission).waiting);
      clearTimeout(roll.timer);
      roll.timer = setTimeout(reopenStudent, 150);
    } catch (refusal) {
      error.textContent = `Not saved: ${refusal.message}`;
    }
  };
  return row;
}

function entryOfRow(fields, cell, entry) {
  const [typed, extra, comment] = [fields.mark.value.trim(), fields.extra.value.trim(), fields.comment.value];
  const mark = typed ? readNumber(typed, 0, cell.points) : null;
  if (cell.role === "test" && cell.mark.auto != null && mark != null && !comment.trim()) {
    throw new Error("give a reason for overriding the test.");
  }
  return { ...withMark(entry, mark, cell), comment, extra: extra ? readNumber(extra, 0, roll.students[0].max_score) : 0 };
}

function excusalCard(student) {
  if (student.is_group) return null;
  const error = element("p", { class: "error", role: "alert" });
  const reason = element("input", { class: "wide", required: true, "aria-label": "Reason for excusing", placeholder: "Reason, which the student does not see" });
  async function submit(event) {
    event.preventDefault();
    try {
      await ask("excuse", { student: student.student, reason: student.excusal ? "" : reason.value, marker: store.marker });
      await loadStudents();
      openStudent(student.student);
    } catch (failure) {
      error.textContent = `Not saved: ${failure.message}`;
    }
  }
  const controls = student.excusal
    ? [element("span", { class: "wide" }, `Excused: ${student.excusal}`), element("button", {}, "Count this assignment again")]
    : [reason, element("button", {}, "Excuse from this assignment")];
  return element("form", { class: "card", onsubmit: submit }, element("div", { class: "row" }, controls), error);
}

function startStudents() {
  $("filter").onchange = $("search").oninput = listStudents;
}
