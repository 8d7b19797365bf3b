"use strict";
// Making elements, and reading and writing numbers.

const $ = (id) => document.getElementById(id);
const setup = JSON.parse($("setup").textContent);

/** Children are always text or elements. Only `html`, which the server has cleaned, is parsed. */
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "html") node.innerHTML = value;
    else if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const button = (label, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, label);
const keyCap = (key) => element("kbd", {}, key);

/** Replace an element's children, and keep the keyboard's place among them. */
function fill(parent, ...children) {
  const controls = () => [...parent.querySelectorAll("button, input")];
  const place = controls().indexOf(document.activeElement);
  parent.replaceChildren(...children.flat().filter(Boolean));
  controls()[place]?.focus();
}

const rounded = (number) => Math.round(number * 1e6) / 1e6;
const formatted = (number) => (number == null ? "–" : String(Math.round(number * 100) / 100));
const signed = (number) => (number < 0 ? "−" : number > 0 ? "+" : "") + formatted(Math.abs(number));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const equal = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const sameName = (one, other) => one.toLowerCase() === other.toLowerCase();
const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** "4.5" and "4,5" alike. Throws a sentence at anything else, and outside the range. */
function readNumber(text, least, most) {
  const plain = text.trim().replace(",", ".").replace(/^[−–]/, "-");
  if (!/^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`“${text}” is not a number.`);
  const number = rounded(Number(plain));
  if (number < least || number > most) {
    throw new Error(`${text.trim()} is not between ${formatted(least)} and ${formatted(most)}.`);
  }
  return number;
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name, target: "_self" }).click();
}
