// Typesets the formulas, fits each slide to its sheet, and starts reveal.js.

const SMALLEST_TEXT = 24; // pixels, on a slide 720 high
const SMALLEST_WIDE_PART = 18; // a formula, a table or printed output

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const tooWide = (element) => element.scrollWidth > element.clientWidth + 1;
const tooTall = (element) => element.scrollHeight > element.clientHeight + 1;

function shrink(element, overflows, smallest) {
  let size = parseFloat(getComputedStyle(element).fontSize);
  while (overflows(element) && size > smallest) element.style.fontSize = `${--size}px`;
}

// Returns what is still wrong with the slide.
function fit(sheet) {
  const content = sheet.querySelector(".content");
  for (const derivation of all(".derivation", content)) {
    derivation.classList.toggle("stacked", tooWide(derivation));
  }
  shrink(sheet.querySelector("h2"), (title) => title.clientHeight > 60, 34);
  shrink(content, tooTall, SMALLEST_TEXT);
  const parts = all(":scope > *, pre, blockquote", content).reverse();
  for (const part of parts) shrink(part, tooWide, SMALLEST_WIDE_PART);
  const faults = all("svg [data-mjx-error]", sheet).map((error) => error.dataset.mjxError);
  const words = sheet.cloneNode(true);
  for (const verbatim of all("pre, code, mjx-container", words)) verbatim.remove();
  if (/\\[a-z([]/.test(words.textContent)) faults.push("TeX that is not typeset");
  if (tooTall(content)) faults.push(`${content.scrollHeight - content.clientHeight} px too tall`);
  if (parts.some(tooWide)) faults.push("too wide");
  return faults;
}

// The first step is there when the slide opens, and each later one takes a key press.
function stage(sheet) {
  for (const step of all(".step", sheet).slice(1)) step.classList.add("fragment");
}

let announce;
const found = new Promise((resolve) => (announce = resolve));
window.deckFaults = () => found;

async function start() {
  await MathJax.typesetPromise(all(".sheet"));
  const faults = all(".sheet:not(.opening)").flatMap((sheet, index) => {
    sheet.parentNode.style.display = "block";
    const title = sheet.querySelector("h2").textContent;
    const own = fit(sheet).map((fault) => `slide ${index + 2} (${title}): ${fault}`);
    sheet.parentNode.style.display = "";
    stage(sheet);
    return own;
  });
  await Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0,
    maxScale: 4,
    center: false,
    controls: false,
    hash: true,
    hashOneBasedIndex: true,
    transition: "none",
    pdfSeparateFragments: false,
    scrollActivationWidth: null,
    plugins: [RevealNotes],
  });
  return faults;
}

// Notes hold most of a lecture's formulas, so each is typeset only when its slide comes up.
function typesetNotes() {
  const notes = all("aside.notes", Reveal.getCurrentSlide());
  MathJax.typeset(notes);
  // The speaker's window lacks the style that hides the copy for screen readers.
  for (const copy of notes.flatMap((note) => all("mjx-assistive-mml", note))) copy.remove();
}
for (const event of ["ready", "slidechanged"]) addEventListener(event, typesetNotes, true);

// A slider that kept the focus would take the arrow keys, and a clicker's too.
addEventListener("change", (event) => event.target.matches(":hover") && event.target.blur());

window.MathJax = {
  tex: { packages: { "[-]": ["noerrors", "noundefined", "autoload", "require"] } },
  options: { enableMenu: false },
  startup: { typeset: false, pageReady: () => announce(start()) },
};
