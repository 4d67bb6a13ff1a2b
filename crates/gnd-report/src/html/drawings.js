// Zooms the drawings, and shows the edges of the node that is pointed at.

const ZOOM_STEP = 1.5;
const MAX_ZOOM = 8;

for (const drawing of document.querySelectorAll("figure > svg")) {
  if (!(drawing instanceof SVGSVGElement)) continue;
  const canvas = document.createElement("div");
  const controls = document.createElement("div");
  canvas.className = "canvas";
  controls.className = "zoom";
  drawing.replaceWith(controls, canvas);
  canvas.append(drawing);

  /** @type {(factor: number) => void} */
  const zoom = (factor) => {
    const before = drawing.getBoundingClientRect().width;
    const own = drawing.viewBox.baseVal.width;
    const after = Math.min(before * factor, own * MAX_ZOOM);
    const isZoomed = after > Math.min(own, canvas.clientWidth) + 1;
    const left = (canvas.scrollLeft + canvas.clientWidth / 2) * (after / before);
    const top = (canvas.scrollTop + canvas.clientHeight / 2) * (after / before);
    // The figure keeps its width, so that the buttons stay under the pointer.
    canvas.style.width = isZoomed ? `${canvas.clientWidth}px` : "";
    canvas.classList.toggle("zoomed", isZoomed);
    drawing.style.width = isZoomed ? `${after}px` : "";
    canvas.scrollTo(left - canvas.clientWidth / 2, top - canvas.clientHeight / 2);
  };
  for (const [sign, label, factor] of /** @type {const} */ ([
    ["−", "Zoom out", 1 / ZOOM_STEP],
    ["+", "Zoom in", ZOOM_STEP],
  ])) {
    const button = document.createElement("button");
    button.textContent = sign;
    button.ariaLabel = label;
    button.addEventListener("click", () => zoom(factor));
    controls.append(button);
  }

  /** @type {(event: Event) => void} */
  const point = ({ type, target }) => {
    const node = type === "pointerover" && target instanceof Element && target.closest(".node")?.getAttribute("data-node");
    drawing.classList.toggle("pointed", Boolean(node));
    for (const edge of drawing.querySelectorAll(".edge")) {
      edge.classList.toggle("touched", node === edge.getAttribute("data-from") || node === edge.getAttribute("data-to"));
    }
  };
  drawing.addEventListener("pointerover", point);
  drawing.addEventListener("pointerleave", point);
}
