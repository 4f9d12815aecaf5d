// Steps through a run. The table has one line for each frame.
"use strict";

const PLAYING_TIME = 20000; // milliseconds, unless that would be too fast or too slow to follow

class Player {
  // `frameAt` gives a frame, or a promise of one, and `paint` draws it.
  constructor(frameAt, paint) {
    Object.assign(this, { frameAt, paint, lines: [], current: 0, timer: null, asked: 0 });
    // The page opens on the result, from where the next step is the start.
    const next = () => (this.current + 1) % this.lines.length;
    byId("play").onclick = () => (this.timer === null ? this.play() : this.pause());
    byId("back").onclick = () => this.go(this.current - 1);
    byId("on").onclick = () => this.go(next());
    byId("slider").oninput = ({ target }) => this.go(Number(target.value));
    byId("steps").onclick = ({ target }) => {
      const at = this.lines.indexOf(target.closest("tr"));
      if (at >= 0) this.go(at);
    };
    const keepInSight = () => this.lines.length && this.mark(this.lines[this.current]);
    new ResizeObserver(keepInSight).observe(byId("steps"));
    addEventListener("keydown", (event) => {
      const wanted = { ArrowLeft: this.current - 1, ArrowRight: next() }[event.key];
      if (wanted === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.target.matches("select, input:not(#slider)") || !this.lines.length) return;
      event.preventDefault();
      this.go(wanted);
    });
  }

  // Take up the table as it now stands, and show the result.
  rewind() {
    this.lines = [...byId("steps").querySelectorAll("tbody tr")];
    byId("slider").max = Math.max(0, this.lines.length - 1);
    for (const id of ["play", "back", "on", "slider"]) byId(id).disabled = !this.lines.length;
    return this.go(this.lines.length - 1);
  }

  go(wanted) {
    this.pause();
    return this.show(wanted);
  }

  play() {
    const advance = () => {
      this.show((this.current + 1) % this.lines.length);
      if (this.current === this.lines.length - 1) this.pause();
    };
    byId("play").textContent = byId("play").dataset.pause;
    const stay = Math.max(250, Math.min(1200, PLAYING_TIME / this.lines.length));
    this.timer = setInterval(advance, stay);
    advance();
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    byId("play").textContent = byId("play").dataset.play;
  }

  async show(wanted) {
    const asked = ++this.asked;
    this.current = byId("slider").value = Math.max(0, Math.min(this.lines.length - 1, wanted));
    const frame = await this.frameAt(this.current);
    if (!frame || asked !== this.asked) return; // a later step has overtaken this one
    byId("slider").setAttribute("aria-valuetext", frame.title);
    byId("arithmetic").replaceChildren(
      ...frame.lines.flatMap(([what, how]) => [element("dt", what), element("dd", how)]),
    );
    const drawn = this.paint(frame);
    if (this.lines.length) this.mark(this.lines[this.current]);
    await drawn;
  }

  // Only the table scrolls, never the page.
  mark(line) {
    const box = byId("steps");
    box.querySelector("[aria-current]")?.removeAttribute("aria-current");
    line.setAttribute("aria-current", "step");
    const spare = Math.min(line.offsetHeight, box.clientHeight / 5);
    const highest = line.offsetTop - box.querySelector("thead").offsetHeight - spare;
    const lowest = line.offsetTop + line.offsetHeight + spare - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), highest);
  }
}
