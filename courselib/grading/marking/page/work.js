// A student's whole notebook, and their files. No file is ever opened as a page.

const PICTURES = { png: "image/png", jpg: "image/jpeg", jpeg: "image/jpeg", gif: "image/gif", webp: "image/webp" };
const MAX_TEXT = 200_000; // bytes of a file that are shown as text

const extensionOf = (name) => name.split(".").pop().toLowerCase();
const isPicture = (name) => Object.hasOwn(PICTURES, extensionOf(name));

async function fileView(student, name) {
  const bytes = Uint8Array.from(atob(await ask("file", { student, name })), (c) => c.charCodeAt(0));
  const address = (type) => URL.createObjectURL(new Blob([bytes], { type }));
  const save = button(`Download ${name}`, () => download(name.split("/").pop(), bytes), { class: "quiet" });
  if (isPicture(name)) return [element("img", { src: address(PICTURES[extensionOf(name)]), alt: name }), save];
  if (extensionOf(name) === "pdf") return [element("iframe", { src: address("application/pdf"), title: name }), save];
  const start = bytes.subarray(0, MAX_TEXT);
  return start.includes(0) ? [save] : [element("pre", {}, new TextDecoder().decode(start)), save];
}

/** A button for each file, above the one that is open. The first picture is open from the start. */
function filesView(student, names) {
  const shown = element("div", { class: "file" });
  let current = null;
  async function toggle(name) {
    current = current === name ? null : name;
    const view = current ? await fileView(student, name).catch((error) => [error.message]) : [];
    if (!current || current === name) shown.replaceChildren(...view);
  }
  if (names.some(isPicture)) toggle(names.find(isPicture));
  const buttons = names.map((name) => button(name, () => toggle(name)));
  return names.length ? element("div", {}, element("div", { class: "files" }, buttons), shown) : "";
}

async function showWork(student, title, question) {
  $("work-title").textContent = title;
  fill($("work-files"));
  fill($("work"), "Loading…");
  $("work-dialog").showModal();
  try {
    const { cells, files } = await ask("notebooks", { student });
    fill($("work-files"), filesView(student, files));
    const classes = (cell) => `prose ${cell.own ? "own" : ""} ${cell.id === question ? "asked" : ""}`;
    fill($("work"), cells.map((cell) => element("div", { class: classes(cell), html: cell.html })));
    $("work").querySelector(".asked")?.scrollIntoView({ block: "end" });
  } catch (error) {
    fill($("work"), error.message);
  }
}
