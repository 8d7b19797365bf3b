// Search excerpts come from a page's own text, without the theme's or the TeX of its formulas.
addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  Search.htmlToText = (html, anchor) => {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
    const extras = ".headerlink, script, style, summary, .course-controls";
    for (const extra of article.querySelectorAll(extras)) extra.remove();
    for (const formula of article.querySelectorAll(".math:not(section)")) {
      const tex = formula.textContent.trim().slice(2, -2);
      formula.textContent = /[\\^_{]/.test(tex) ? "[formula]" : tex;
    }
    const part = anchor && article.querySelector(`[id="${CSS.escape(anchor.slice(1))}"]`);
    return (part || article).textContent;
  };
});

// What scrolls sideways must be reachable from the keyboard.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const mark = () => {
    for (const box of document.querySelectorAll("article :is(.math, mjx-container, pre, .output)")) {
      if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) {
        if (/auto|scroll/.test(getComputedStyle(box).overflow)) box.tabIndex = 0;
      }
    }
  };
  new ResizeObserver(mark).observe(document.body);
});
