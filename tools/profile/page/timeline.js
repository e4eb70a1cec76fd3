// Draws events of the Trace Event Format on a canvas. Times are in microseconds.
class Timeline {
  static ROW = 20;
  static AXIS = 22;

  constructor(canvas, tip, events, length) {
    Object.assign(this, {canvas, tip, length, from: 0, to: length});
    this.rows = Timeline.rowsOf(events);
    this.listen();
    new ResizeObserver(() => this.draw()).observe(canvas.parentElement);
    this.draw();
  }

  // A row for each depth of each track, under a row for its process if there are several.
  static rowsOf(events) {
    const programs = new Map(), tracks = new Map();
    for (const event of events) {
      if (event.name === "process_name" && event.ph === "M") {
        programs.set(event.pid, event.args.name);
      } else if (event.ph === "M") {
        tracks.set(event.tid, {name: event.args.name, pid: event.pid, depths: [], open: []});
      } else if (event.ph === "X") {
        const {depths, open} = tracks.get(event.tid);
        while (open.length && open.at(-1) <= event.ts + 5e-4) open.pop();
        (depths[open.length] ??= []).push(event);
        open.push(event.ts + event.dur);
      }
    }
    const processes = new Map();
    for (const {name, pid, depths} of tracks.values()) {
      if (!processes.has(pid)) processes.set(pid, []);
      // A stream has several tracks if its work overlaps, as the branches of a graph do.
      const rows = processes.get(pid), after = rows.findLastIndex(row => row.track === name) + 1;
      rows.splice(after || rows.length, 0,
                  ...depths.map((slices, depth) => ({track: name, name: depth || after ? "" : name, slices})));
    }
    const heading = pid => ({name: `${programs.get(pid) ?? "process"} (${pid})`, slices: [], bold: true});
    const rows = [...processes].flatMap(([pid, own]) => processes.size > 1 ? [heading(pid), ...own] : own);
    const most = 500;  // A canvas cannot be of any height.
    if (rows.length > most) rows.splice(most, Infinity, {name: `${rows.length - most} more rows`, slices: []});
    return rows;
  }

  get left() { return Math.min(190, this.canvas.clientWidth / 3); }
  get scale() { return (this.canvas.clientWidth - this.left - 8) / (this.to - this.from); }
  xOf(time) { return this.left + (time - this.from) * this.scale; }
  timeAt(x) { return this.from + (x - this.left) / this.scale; }

  show(from, width) {
    width = Math.min(Math.max(width, 0.1), this.length);
    this.from = Math.min(Math.max(from, 0), this.length - width);
    this.to = this.from + width;
    this.draw();
  }

  zoom(factor, time = (this.from + this.to) / 2) {
    this.show(time - (time - this.from) * factor, (this.to - this.from) * factor);
  }

  move(pixels) { this.show(this.from + pixels / this.scale, this.to - this.from); }

  sliceAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY - Timeline.AXIS) / Timeline.ROW)];
    if (!row || offsetX < this.left) return undefined;
    const time = this.timeAt(offsetX);
    const within = slack => row.slices.find(({ts, dur}) => ts - slack <= time && time <= ts + dur + slack);
    return within(0) ?? within(2 / this.scale);
  }

  describe(event) {
    const slice = this.sliceAt(event), {tip} = this;
    tip.hidden = !slice;
    if (!slice) return;
    tip.textContent = [slice.name.slice(0, 600), `${timeText(slice.dur * 1e3)} from ${timeText(slice.ts * 1e3)}`,
                       ...Object.entries(slice.args).map(entry => entry.join(": "))].join("\n");
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }

  listen() {
    const {canvas} = this;
    canvas.onpointermove = event => event.buttons === 1 ? this.move(-event.movementX) : this.describe(event);
    canvas.onpointerleave = () => { this.tip.hidden = true; };
    canvas.ondblclick = event => this.zoom(0.25, this.timeAt(event.offsetX));
    canvas.addEventListener("wheel", event => {
      if (!event.ctrlKey && !event.metaKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      if (event.deltaX) this.move(event.deltaX);
      else this.zoom(Math.exp(event.deltaY / 200), this.timeAt(event.offsetX));
    }, {passive: false});
    canvas.onkeydown = ({key}) => {
      if (key === "+" || key === "=" || key === "-") this.zoom(key === "-" ? 2 : 0.5);
      if (key === "ArrowLeft" || key === "ArrowRight") this.move(key === "ArrowLeft" ? -100 : 100);
    };
  }

  draw() {
    const {canvas} = this, height = Timeline.AXIS + this.rows.length * Timeline.ROW + 4;
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d"), style = getComputedStyle(canvas), known = {};
    const colour = name => known[name] ??= style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    pen.font = `11px ${style.fontFamily}`;
    this.drawAxis(pen, colour, height);
    this.rows.forEach((row, index) => {
      const y = Timeline.AXIS + index * Timeline.ROW;
      pen.font = `${row.bold ? "bold " : ""}11px ${style.fontFamily}`;
      pen.fillStyle = colour("text");
      pen.fillText(row.name, 8, y + Timeline.ROW / 2, this.left - 14);
      this.drawSlices(pen, colour, row.slices, y);
    });
  }

  drawAxis(pen, colour, height) {
    const least = 90 / this.scale, power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => power * factor >= least);
    const [unit, size] = this.to >= 1e6 ? ["s", 1e6] : this.to >= 1e3 ? ["ms", 1e3] : ["µs", 1];
    const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; ++tick) {
      const x = Math.round(this.xOf(tick * step));
      pen.fillStyle = colour("rule");
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = colour("faint");
      pen.fillText(`${(tick * step / size).toFixed(decimals)} ${unit}`, x + 4, 11);
    }
  }

  drawSlices(pen, colour, slices, y) {
    const {left, scale, from, to} = this;
    let drawnTo = 0;
    for (const {ts, dur, cat, name} of slices) {
      if (ts + dur < from || ts > to) continue;
      const x = left + Math.max(ts - from, 0) * scale;
      const width = left + (Math.min(ts + dur, to) - from) * scale - x;
      if (x + width < drawnTo) continue;
      drawnTo = x + Math.max(width, 1);
      pen.fillStyle = colour(cat);
      pen.fillRect(x, y + 1, width > 3 ? width - 1 : Math.max(width, 1), Timeline.ROW - 2);
      if (width < 28) continue;
      let text = name.slice(0, width / 4);
      while (text && pen.measureText(text).width > width - 14) text = text.slice(0, -1);
      pen.fillStyle = "#fff";
      pen.fillText(text === name ? text : `${text}…`, x + 4, y + Timeline.ROW / 2);
    }
  }
}
