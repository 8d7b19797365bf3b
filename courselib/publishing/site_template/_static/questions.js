// Replies to a number tried in an exercise, as NumberQuestion.reply does in a running notebook.
function readNumber(typed) {
  const text = typed.replace(/\s/g, "").replaceAll("−", "-");
  const parts = text.replace(/%$/, "").split("/");
  if (parts.length > 2 || parts.includes("")) return NaN;
  return parts[0] / (parts[1] ?? 1) / (text.endsWith("%") ? 100 : 1);
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".course-question")) return;
  event.preventDefault();
  const question = JSON.parse(form.dataset.question);
  const number = readNumber(form.querySelector("input").value);
  const reply = question.replies.find(({ low, high }) => low <= number && number <= high);
  form.querySelector("output").textContent = Number.isFinite(number)
    ? (reply?.text ?? question.otherwise)
    : question.unreadable;
});
