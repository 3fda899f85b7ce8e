// Keeps the page up to date: fetches it again, and changes only what differs,
// so that focus, scroll, typed text and an open confirmation stay as they are.
// @ts-check

const refreshMillis = 2000;
const patienceMillis = 10000;
const keptLogCharacters = 1 << 20;

/**
 * Makes a node like a fresh one of the same kind.
 * @param {Node} node
 * @param {Node} fresh
 */
function update(node, fresh) {
  if (!(node instanceof Element && fresh instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.hasAttribute("data-keep") || node.isEqualNode(fresh)) return;
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  updateChildren(node, fresh);
}

/**
 * Pairs children by id, or else by their order among those of their kind.
 * @param {Element} parent
 * @param {Element} fresh
 */
function updateChildren(parent, fresh) {
  /** @param {Node} node */
  const key = (node) => `${node.nodeName}#${node instanceof Element ? node.id : ""}`;
  const unpaired = Map.groupBy(parent.childNodes, key);
  const children = [...fresh.childNodes].map((freshChild) => {
    const child = unpaired.get(key(freshChild))?.shift();
    if (child) update(child, freshChild);
    return child ?? freshChild;
  });
  for (const child of [...unpaired.values()].flat()) child.remove();

  // Moving an element would reset it, so text moves around elements instead.
  const elements = children.filter((child) => child instanceof Element);
  elements.forEach((element, i) => {
    if (parent.children[i] !== element) parent.insertBefore(element, parent.children[i] ?? null);
  });
  children.forEach((child, i) => {
    if (child instanceof Element) return;
    const previous = children[i - 1];
    if (child.parentNode === parent && child.previousSibling === (previous ?? null)) return;
    if (previous) previous.after(child);
    else parent.prepend(child);
  });
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} reason Why the page is out of date, or "" if it is not. */
function showStale(reason) {
  const banner = byId("stale");
  const text = reason && `${reason} This page is from ${byId("updated").textContent}, and keeps trying.`;
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !reason;
  // A button would act on what may no longer be so, or lead to the browser's own error page.
  const actions = document.querySelector("fieldset#actions");
  if (!(actions instanceof HTMLFieldSetElement)) return;
  const confirmation = actions.querySelector(":popover-open");
  if (reason && confirmation instanceof HTMLElement) confirmation.hidePopover();
  actions.disabled = Boolean(reason);
  for (const button of document.querySelectorAll("#history button")) button.toggleAttribute("disabled", Boolean(reason));
}

async function refresh() {
  let response, html;
  try {
    response = await fetch(location.href, { signal: AbortSignal.timeout(patienceMillis) });
    html = await response.text();
  } catch {
    return showStale("The server does not answer.");
  }
  if (response.status === 401) return showStale("The server no longer accepts this browser: reload the page to sign in.");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const page = fresh.getElementById("page");
  // A peer says in plain text why it has no leader.
  if (!page && response.status === 503 && response.headers.has("Refresh")) return showStale(`No answer from a leader: ${html.trim()}.`);
  if (!page || response.status >= 500) return showStale(`The server answers with error ${response.status}.`);

  const focused = document.activeElement;
  update(byId("page"), page);
  // A row that has changed places has lost its focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  document.title = fresh.title;
  showStale("");
}

/**
 * Gives control characters visible stand-ins, such as ␛ for escape.
 * @param {string} text
 */
function visible(text) {
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/[\0-\x08\x0b-\x1f]/g, (c) => String.fromCharCode(0x2400 + c.charCodeAt(0)))
    .replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, "\ufffd");
}

/**
 * Adds text to a log, which scrolls along unless the reader has scrolled up.
 * @param {HTMLElement} pre
 * @param {string} text
 */
function append(pre, text) {
  const atEnd = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 8;
  pre.append(visible(text));
  let excess = (pre.textContent ?? "").length - keptLogCharacters;
  while (pre.firstChild instanceof Text && excess > pre.firstChild.length) {
    excess -= pre.firstChild.length;
    pre.firstChild.remove();
  }
  if (atEnd) pre.scrollTop = pre.scrollHeight;
}

/**
 * Streams a log into its box.
 * @param {HTMLElement} box
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>} Whether there is no more to come.
 */
async function follow(box, signal) {
  const [pre, status] = /** @type {HTMLElement[]} */ ([...box.children]);
  if (status.firstElementChild) status.textContent = "Following…"; // on a later try, the reason why the last one failed stays
  try {
    const response = await fetch(box.dataset.follow ?? "", { signal });
    if (!response.ok || !response.body) {
      status.textContent = `No log: ${(await response.json()).error}`;
      return false; // its agent may come back
    }
    status.textContent = "Following…";
    pre.replaceChildren();
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      append(pre, chunk.value);
      // Reading in larger chunks keeps a flood of output from freezing the page.
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    status.textContent = pre.firstChild ? "End of the log." : "The attempt wrote nothing here.";
    return true;
  } catch {
    status.textContent = "The log was cut off. Trying again…";
    return false;
  }
}

/** @type {{box: HTMLElement, stop: AbortController, complete: boolean} | null} */
let log = null;

/** Follows the page's log, but not in a hidden tab: a browser has only six connections to a server. */
function syncLog() {
  /** @type {HTMLElement | null} */
  const box = document.querySelector("[data-follow]");
  if (log && (log.box !== box || (document.hidden && !log.complete))) {
    log.stop.abort();
    log = null;
  }
  if (log || !box || document.hidden) return;
  const started = { box, stop: new AbortController(), complete: false };
  log = started;
  follow(box, started.stop.signal).then((complete) => {
    started.complete = complete;
    if (!complete && log === started) log = null;
  });
}

/** @returns {Promise<void>} Settles when it is time to refresh, or the tab is shown or hidden. */
function pause() {
  return new Promise((resolve) => {
    document.onvisibilitychange = () => resolve();
    if (!document.hidden) setTimeout(resolve, refreshMillis);
  });
}

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

// After Back, a browser shows a form as it was left, not as the page has it.
addEventListener("pageshow", (event) => {
  if (event.persisted) for (const form of document.forms) form.reset();
});

async function run() {
  for (;;) {
    syncLog();
    await pause();
    if (!document.hidden) await refresh();
  }
}

run();
