// Every shape was worked out in Python. This only shows them, and runs the player.
"use strict";

const { pool, frames, charts } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const CONFIG = {
  responsive: true,
  displaylogo: false,
  typesetMath: false,
  modeBarButtons: [["toImage", "resetViews"]],
  toImageButtonOptions: { scale: 2 },
};
const USUAL_TEXT = 13.5; // pixels
const PHONE = 480;
const FILM_LENGTH = 20000; // milliseconds, unless that would be too fast or too slow to follow

// A fresh copy, with each {"$": n} replaced by what it stands for. Plotly changes what it is given.
function resolved(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(resolved);
  if ("$" in value) return resolved(pool[value.$]);
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, resolved(part)]));
}

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.append(text, ...children);
  return made;
}

function legendEntry({ label, kind, glyph, colour }) {
  const swatch = element("i", glyph);
  swatch.className = kind;
  swatch.style.color = colour;
  return element("li", swatch, label);
}

// Markers and lines grow with the text.
function magnify({ marker, line }, scale) {
  if (typeof marker?.size === "number") marker.size *= scale;
  else if (marker) marker.sizeref = 1 / scale;
  for (const stroke of [line, marker?.line]) if (stroke) stroke.width *= scale;
}

function draw(figure, stored) {
  const { title, notes, legend, traces, layout } = resolved(stored);
  const plot = figure.querySelector(".plot");
  figure.querySelector("h2").textContent = title;
  figure.querySelector(".notes").textContent = notes.join("\n");
  figure.querySelector(".legend").replaceChildren(...legend.map(legendEntry));
  plot.classList.toggle("flat", layout.yaxis?.visible === false);
  const { fontFamily, fontSize, color } = getComputedStyle(figure.querySelector(".notes"));
  const scale = (parseFloat(fontSize) / USUAL_TEXT) * (innerWidth < PHONE ? 0.8 : 1);
  const size = scale * USUAL_TEXT * (layout.scene ? 0.8 : 1);
  for (const trace of traces) magnify(trace, scale);
  for (const { title } of [layout.xaxis, layout.yaxis].filter(Boolean)) {
    const room = Math.min(plot.clientWidth - 5 * size, plot.clientHeight);
    title.font.size = Math.max(9, Math.min(1.15 * size, (1.75 * room) / title.text.length));
  }
  const eye = layout.scene?.camera.eye ?? {};
  for (const axis in eye) eye[axis] *= innerWidth < PHONE ? 1.25 : 1;
  // A turn of the 3-D view, or a zoom, lasts from step to step while the axes stay the same.
  const uirevision = JSON.stringify(layout);
  // On a touch screen, dragging a flat picture must scroll the page.
  const dragmode = layout.scene || !matchMedia("(pointer: coarse)").matches ? undefined : false;
  const look = { showlegend: false, hovermode: "closest", font: { family: fontFamily, size, color } };
  return Plotly.react(plot, traces, { ...layout, ...look, uirevision, dragmode }, CONFIG);
}

function startPlayer() {
  const [slider, play, box] = ["slider", "play", "steps"].map(byId);
  const lines = [...box.querySelectorAll("tbody tr")];
  const last = frames.length - 1;
  let current = last;
  let timer = null;

  function show(wanted) {
    lines[current].removeAttribute("aria-current");
    current = Math.max(0, Math.min(last, wanted));
    const [frame, line] = [frames[current], lines[current]];
    line.setAttribute("aria-current", "step");
    slider.value = current;
    slider.setAttribute("aria-valuetext", frame.title);
    byId("arithmetic").replaceChildren(
      ...frame.lines.flatMap(([what, how]) => [element("dt", what), element("dd", how)]),
    );
    const drawn = draw(byId("scene"), frame);
    // Only the table scrolls, never the page.
    const highest = line.offsetTop - 2 * line.offsetHeight;
    const lowest = line.offsetTop + 2 * line.offsetHeight - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), highest);
    return drawn;
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }

  function go(wanted) {
    pause();
    show(wanted);
  }

  function advance() {
    show(current === last ? 0 : current + 1);
    if (current === last) pause();
  }

  play.onclick = () => {
    if (timer !== null) return pause();
    play.textContent = "Pause";
    timer = setInterval(advance, Math.max(250, Math.min(1200, FILM_LENGTH / frames.length)));
    advance();
  };
  // The page opens on the result, from where the next step is the start.
  const next = () => (current + 1) % frames.length;
  byId("back").onclick = () => go(current - 1);
  byId("on").onclick = () => go(next());
  slider.oninput = () => go(Number(slider.value));
  lines.forEach((line, at) => (line.onclick = () => go(at)));
  document.addEventListener("keydown", (event) => {
    const wanted = { ArrowLeft: current - 1, ArrowRight: next() }[event.key];
    if (wanted === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(wanted);
  });
  return show(last);
}

Promise.all([
  byId("slider") ? startPlayer() : draw(byId("scene"), frames[0]),
  ...charts.map((chart, at) => draw(byId(`chart${at}`), chart)),
]).then(() => (document.body.dataset.ready = "yes"));
