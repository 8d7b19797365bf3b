// The rubric beside an answer, and the dialog in which an item is added, reworded or reweighted.

function withItem(entry, id) {
  const items = entry.items.includes(id) ? entry.items.filter((each) => each !== id) : [...entry.items, id];
  const adjustment = entry.items.length ? entry.points : 0;
  return { ...entry, items, points: items.length ? adjustment : null };
}

/** A typed mark leaves the items as they are, and the difference becomes an adjustment. */
function withMark(entry, mark, question) {
  if (mark == null || !entry.items.length) return { ...entry, items: [], points: mark };
  return { ...entry, points: rounded(mark - total(rubricOf(question.id), entry.items, question.points)) };
}

function itemUses(question) {
  const [rubric, uses] = [rubricOf(question.id), {}];
  for (const { submission } of question.answers) {
    for (const id of markOf(question, submission, rubric).entry.items) uses[id] = (uses[id] ?? 0) + 1;
  }
  return uses;
}

function showRubric(question, entry, onToggle) {
  const [rubric, uses] = [rubricOf(question.id), itemUses(question)];
  const rows = rubric.items.map((item, number) => {
    const label = [
      number < 10 ? keyCap(String((number + 1) % 10)) : keyCap("·"),
      element("b", { class: item.points < 0 ? "minus" : "" }, signed(item.points)),
      item.html ? element("span", { html: item.html }) : element("span", {}, item.text),
    ];
    const pressed = String(entry.items.includes(item.id));
    const about = { class: "quiet", title: "Edit this item", "aria-label": `Edit item ${number + 1}` };
    return element("li", {},
      button(label, () => onToggle(item), { class: "item", "aria-pressed": pressed }),
      button(`${uses[item.id] ? `${uses[item.id]}× ` : ""}✎`, () => openItem(question, item), about));
  });
  fill($("items"), rows);
  const start = rubric.deducts ? `Counts down from ${formatted(question.points)}` : "Counts up from 0";
  const adjustment = entry.items.length && entry.points ? `; adjusted by ${signed(entry.points)}` : "";
  $("rubric-rule").textContent = rubric.items.length ? start + adjustment : "No items: type a mark (M)";
}

function openItem(question, item) {
  const [dialog, uses] = [$("item-dialog"), item ? (itemUses(question)[item.id] ?? 0) : 0];
  const form = dialog.querySelector("form");
  const rubric = rubricOf(question.id);
  const shown = item ? { text: item.text, points: item.points } : null;
  form.elements.text.value = item?.text ?? "";
  form.elements.points.value = item?.points ?? (rubric.deducts ? -1 : 1);
  $("item-use").textContent = uses ? `It applies to ${counted(uses, "answer")}, whose marks will follow.` : "";
  $("item-error").textContent = "";
  $("rubric-source").textContent = rubric.items.map((each) => `- [${each.points}] ${each.text}`).join("\n");
  $("delete-item").hidden = !item;
  $("delete-item").onclick = () => {
    if (uses && !confirm(`Delete this item, and take it off ${counted(uses, "answer")}?`)) return;
    deleteItem(question, item);
    dialog.close();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    try {
      const points = readNumber(form.elements.points.value, -question.points, question.points);
      const text = form.elements.text.value.trim().toWellFormed();
      if (!text) throw new Error("An item needs a text.");
      editItem(question.id, item?.id ?? newId(), { text, points }, shown);
      dialog.close();
    } catch (error) {
      $("item-error").textContent = error.message;
    }
  };
  dialog.showModal();
}

/** The server takes it off the saved marks. Those that it has not seen yet are done here. */
function deleteItem(question, item) {
  const rubric = rubricOf(question.id);
  for (const edit of [...store.edits.values()]) {
    if (edit.question !== question.id || !edit.entry?.items.includes(item.id)) continue;
    const entry = withItem(edit.entry, item.id);
    if (!entry.items.length) entry.points = total(rubric, [], question.points, edit.entry.points);
    editMark(question.id, edit.submission, entry);
  }
  editItem(question.id, item.id, null);
}
