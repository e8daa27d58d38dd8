"use strict";

const READ_DELAY_MS = 200;
const FILE_LIMIT_BYTES = 5e6;
const $ = (id) => document.getElementById(id);
const form = $("form");
const text = $("text");

const files = {};
let hints = 0;
let shown = null; // The request behind the result, which Copy and Download repeat.
let running = null;
let readTimer;
let latestRead;

function request(place) {
  const em = parseFloat(getComputedStyle($("result")).fontSize) * 1.05;
  return { text: text.value, mode: form.mode.value, room: place.clientWidth / em - 1 };
}

async function post(action, body) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`/${action}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (response.status === 413) return { error: { cause: "That is too much for this page." } };
    const isPdf = response.headers.get("Content-Type") === "application/pdf";
    return isPdf ? { pdf: await response.blob() } : await response.json();
  } catch {
    return { error: { cause: "The server does not answer.", mend: "Start it again with: derive serve" } };
  }
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// The server counts code points; a textarea counts UTF-16 units.
function offset(count) {
  return [...text.value].slice(0, count).join("").length;
}

function showError(error, select) {
  $("error").hidden = !error;
  $("read").classList.toggle("stale", Boolean(error));
  text.setAttribute("aria-invalid", Boolean(error));
  if (!error) return;
  const parts = [element("p", error.line ? `Line ${error.line}: ${error.cause}` : error.cause)];
  if (error.span) {
    const [start, end] = error.span.map(offset);
    const before = text.value.slice(0, start).split("\n").pop().slice(-60);
    const after = text.value.slice(end).split("\n")[0].slice(0, 60);
    parts.push(element("pre", before, element("mark", text.value.slice(start, end).slice(0, 120) || " "), after));
    if (select) {
      text.focus();
      text.setSelectionRange(start, end);
    }
  }
  $("error").replaceChildren(...parts, element("p", error.mend ?? ""));
}

async function read() {
  const asked = (latestRead = request(form));
  const reply = text.value.trim() ? await post("read", asked) : {};
  if (asked !== latestRead) return;
  showError(reply.error, false);
  if (reply.error) return;
  $("reading").hidden = !reply.html;
  $("read").innerHTML = reply.html ?? "";
  const questions = reply.questions ?? [];
  const chosen = Math.min($("question").selectedIndex, questions.length - 1);
  $("question").replaceChildren(...questions.map((name) => element("option", name)));
  $("question").selectedIndex = Math.max(chosen, 0);
  $("question").hidden = questions.length < 2;
}

function changed() {
  hints = 0;
  $("hint").textContent = "Hint";
  $("run").textContent = form.mode.value === "check" ? "Check" : "Solve";
  $("result").classList.add("stale");
  localStorage.setItem("derive", JSON.stringify({ text: text.value, mode: form.mode.value }));
  clearTimeout(readTimer);
  readTimer = setTimeout(read, READ_DELAY_MS);
}

// Gives the reply, or null if there was an error or a newer request took over.
async function work(action, body) {
  const interrupted = running;
  running = body;
  if (interrupted) await post("stop", {});
  $("status").textContent = "Working…";
  $("stop").hidden = false;
  const reply = await post(action, body);
  if (running !== body) return null;
  running = null;
  $("stop").hidden = true;
  $("status").textContent = reply.status ?? "";
  if (body.text === text.value) {
    if (reply.error) latestRead = clearTimeout(readTimer);
    showError(reply.error, true);
  }
  return reply.error ? null : reply;
}

async function show(action, extra) {
  const body = { ...request($("output")), files, ...extra };
  const reply = await work(action, body);
  if (!reply) return false;
  shown = body;
  $("result").innerHTML = reply.html;
  $("result").classList.toggle("stale", body.text !== text.value);
  $("tools").hidden = action === "hint";
  $("fold").textContent = "Fold steps";
  if ($("output").offsetTop > form.offsetTop) $("output").scrollIntoView();
  if (action === "hint") $("result").querySelector("article > :last-child").scrollIntoView({ block: "nearest" });
  return true;
}

async function hint() {
  if (await show("hint", { hint: hints + 1, question: $("question").selectedIndex })) {
    hints += 1;
    $("hint").textContent = "Next hint";
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  show("run");
});
form.addEventListener("input", changed);
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.shiftKey ? hint() : form.requestSubmit();
});
$("hint").addEventListener("click", hint);
$("stop").addEventListener("click", () => post("stop", {}));

$("examples").addEventListener("click", ({ target }) => {
  if (!target.dataset.mode) return;
  text.value = target.value;
  form.mode.value = target.dataset.mode;
  changed();
  form.requestSubmit();
});

$("attach").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", () => {
  const [file] = $("file").files;
  if (!file) return;
  if (file.size > FILE_LIMIT_BYTES) {
    clearTimeout(readTimer);
    showError({ cause: "This page takes files up to 5 MB.", mend: "The command line takes larger ones." });
    return;
  }
  const reader = new FileReader();
  reader.onload = () => {
    files[file.name] = reader.result.split(",").pop();
    if (!text.value.includes(`data ${file.name}`)) text.value = `${text.value.trimEnd()}\ndata ${file.name}`;
    $("file").value = "";
    changed();
  };
  reader.readAsDataURL(file);
});

$("fold").addEventListener("click", () => {
  const open = $("fold").textContent.startsWith("Unfold");
  for (const part of $("result").querySelectorAll("details")) part.open = open;
  $("fold").textContent = open ? "Fold steps" : "Unfold steps";
});

$("copy").addEventListener("click", async () => {
  const reply = await work("latex", { ...shown });
  if (!reply) return;
  try {
    await navigator.clipboard.writeText(reply.latex);
    $("status").textContent = "The LaTeX is on the clipboard.";
  } catch {
    const source = element("pre", reply.latex);
    $("result").firstElementChild.prepend(source);
    getSelection().selectAllChildren(source);
    $("status").textContent = "The LaTeX is selected below: copy it.";
  }
});

$("download").addEventListener("click", async () => {
  const reply = await work("pdf", { ...shown });
  if (!reply) return;
  const link = Object.assign(element("a"), { href: URL.createObjectURL(reply.pdf), download: "derivation.pdf" });
  link.click();
  URL.revokeObjectURL(link.href);
});

const saved = JSON.parse(localStorage.getItem("derive"));
if (saved) {
  text.value = saved.text;
  form.mode.value = saved.mode;
}
changed();
