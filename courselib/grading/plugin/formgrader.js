// Added to the end of each of formgrader's pages.
(() => {
  const root = base_url.replace(/\/formgrader$/, "");

  // Each row of a list shows the export's score, and no control that would have no effect.
  for (const name of ["Assignment", "Student", "Submission", "StudentSubmission", "SubmittedNotebook", "StudentSubmittedNotebook"]) {
    const view = window[`${name}UI`]?.prototype;
    const render = view?.render;
    if (!render) continue;
    view.render = function () {
      render.call(this);
      if (this.model.has("score_text")) this.$score.text(this.model.get("score_text"));
      if (this.model.get("read_only")) this.$edit?.empty();
    };
  }

  if ("marking" in document.currentScript.dataset) {
    const link = $("<a/>", { href: `${root}/marking`, target: "_blank", text: "Mark by question" });
    $("ul.nav-stacked").append($("<li/>").append(link));
  }

  // A number field drops the comma of "4,5", and formgrader turns the 45 into full marks.
  const marks = $("input.score, input.extra-credit").attr("type", "text");
  document.addEventListener("change", (event) => {
    const field = event.target;
    if (!marks.is(field)) return;
    field.value = field.value.trim().replace(",", ".");
    const most = field.matches(".score") ? parseFloat(field.nextSibling.textContent.replace("/", "")) : Infinity;
    if (!field.value || (/^(\d+\.?\d*|\.\d+)$/.test(field.value) && Number(field.value) <= most)) return;
    event.stopPropagation();
    alert(`Not saved: ${field.value} is not a possible mark here.`);
  }, true);

  // One save at a time, or the second would not have seen the first.
  $.ajaxPrefilter((request) => {
    if (request.type === "PUT") request.async = false;
  });

  $(document).ajaxError((event, reply, request) => {
    if (request.type !== "PUT") return;
    const cause = reply.status === 409 ? "someone has changed it since this page was loaded" : "the server did not take it";
    alert(`Not saved: ${cause}. Load the page again to see what the gradebook has.`);
  });
})();
