// The 3D view: an orthographic projection of MNI millimetres, drawn anew as SVG on every turn.
for (const figure of document.querySelectorAll(".space")) {
  const { shell, nodes, links } = JSON.parse(figure.dataset.scene);
  const svg = figure.querySelector("svg");
  const SCALE = 2.25;
  const CENTRE = [0, -18, 14];
  const SIDES = { L: [-86, -18, 14], R: [86, -18, 14], front: [0, 84, 14], back: [0, -120, 14] };
  let yaw = 20;
  let pitch = 55;

  // Across, down and away. With no turn the viewer stands behind the head, so left is left.
  const project = (point) => {
    const [x, y, z] = point.map((value, axis) => (value - CENTRE[axis]) * SCALE);
    const [a, b] = [yaw, pitch].map((degrees) => (degrees * Math.PI) / 180);
    const away = x * Math.sin(a) + y * Math.cos(a);
    return [
      x * Math.cos(a) - y * Math.sin(a),
      -z * Math.cos(b) - away * Math.sin(b),
      away * Math.cos(b) - z * Math.sin(b),
    ];
  };

  const add = (parent, tag, attributes, text = "") => {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  };
  const line = (points) => "M" + points.map(([x, y]) => `${x} ${y}`).join("L");

  const draw = () => {
    svg.replaceChildren();
    for (const contour of shell) {
      const d = line(contour.map(project)) + "Z";
      add(svg, "path", { d, fill: "#5a687506", stroke: "#5a687540", "stroke-linejoin": "round" });
    }
    const points = nodes.map((node) => project(node.at));
    for (const { a, b, weight } of links) {
      add(svg, "path", {
        d: line([points[a], points[b]]),
        stroke: weight > 0 ? "var(--positive)" : "var(--negative)",
        "stroke-width": 1 + 2.6 * Math.abs(weight),
        "stroke-dasharray": weight > 0 ? "none" : "8 4",
        opacity: 0.8,
      });
    }
    const farFirst = [...nodes.keys()].sort((a, b) => points[b][2] - points[a][2]);
    for (const index of farFirst) {
      const [{ dmn, name }, [cx, cy, depth]] = [nodes[index], points[index]];
      const r = (dmn ? 6.5 : 4.2) * (1 - depth / 700);
      const [fill, stroke] = dmn ? ["var(--dmn)", "var(--ink)"] : ["var(--grey)", "#fff"];
      add(add(svg, "circle", { cx, cy, r, fill, stroke }), "title", {}, name);
    }

    const taken = [];
    const halo = { stroke: "#fff", "stroke-width": 4, "stroke-linejoin": "round", "paint-order": "stroke" };
    const write = (text, x, y, width, attributes) => {
      const clash = ([x2, y2, width2, clearance]) =>
        x < x2 + width2 && x2 < x + width && Math.abs(y - y2) < clearance;
      if (taken.some(clash)) return null;
      taken.push([x, y, width, 18]);
      return add(svg, "text", { x, y, ...halo, ...attributes }, text);
    };
    for (const [text, at] of Object.entries(SIDES)) {
      const [x, y, depth] = project(at);
      const style = { class: "side", fill: "var(--grey)", "font-size": 16, "font-weight": "bold" };
      // A side that points at the viewer, or away, would be marked in the middle of the brain.
      if (Math.hypot(x, y) > 0.6 * Math.abs(depth)) {
        write(text, x - 5 * text.length, y + 5, 11 * text.length, style);
      }
    }
    taken.push(...points.map(([x, y]) => [x - 6, y + 4, 12, 11]));
    for (const index of farFirst.reverse()) {
      const [{ label, dmn, width }, [x, y]] = [nodes[index], points[index]];
      const style = { class: "label", "font-size": 12, "font-weight": dmn ? "bold" : "normal" };
      write(label, x + 8, y + 4, width, style) ?? write(label, x - 8 - width, y + 4, width, style);
    }
  };

  const turn = (newYaw, newPitch) => {
    [yaw, pitch] = [newYaw, Math.max(-90, Math.min(90, newPitch))];
    draw();
  };
  let last;
  svg.addEventListener("pointerdown", (event) => {
    svg.setPointerCapture(event.pointerId);
    last = event;
  });
  svg.addEventListener("pointermove", (event) => {
    if (!svg.hasPointerCapture(event.pointerId)) return;
    turn(yaw + (event.clientX - last.clientX) / 2, pitch + (event.clientY - last.clientY) / 2);
    last = event;
  });
  svg.addEventListener("keydown", (event) => {
    const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    if (!steps[event.key]) return;
    event.preventDefault();
    turn(yaw + 10 * steps[event.key][0], pitch + 10 * steps[event.key][1]);
  });
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => turn(...button.dataset.turn.split(" ").map(Number)));
  }
  draw();
}
