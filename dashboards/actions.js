// Shows the HTML of an escaping template, and tells the server what is clicked in it.

function zoom(frame, factor, at = {x: frame.clientWidth / 2, y: frame.clientHeight / 2}) {
  const image = frame.querySelector("img"), before = image.clientWidth;
  const after = Math.min(Math.max(before * factor, frame.clientWidth), 3 * image.naturalWidth);
  const [left, top] = [frame.scrollLeft + at.x, frame.scrollTop + at.y];
  image.style.width = `${after}px`;
  frame.scrollTo((left * after) / before - at.x, (top * after) / before - at.y);
}

function viewer(frame) {
  const image = frame.querySelector("img");
  image.draggable = false;
  image.decode().then(() => {
    if (!frame.dataset.down) return;
    image.style.width = `${Math.max(frame.clientWidth, 1500)}px`;
    frame.scrollTo(0.04 * image.clientWidth, frame.dataset.down * image.clientHeight - frame.clientHeight / 2);
  }, () => {});
  const at = (event) => {
    const bounds = frame.getBoundingClientRect();
    return {x: event.clientX - bounds.left, y: event.clientY - bounds.top};
  };
  frame.ondblclick = (event) => zoom(frame, 1.8, at(event));
  frame.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(frame, event.deltaY < 0 ? 1.15 : 1 / 1.15, at(event));
  };
  frame.onpointermove = (event) => {
    if (event.buttons && event.pointerType === "mouse") frame.scrollBy(-event.movementX, -event.movementY);
  };
}

// As the browser's own Back and Forward do. st.switch_page would leave a stray entry in the history.
function go(url) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
}

export default function ({data, parentElement, setTriggerValue}) {
  const root = parentElement.querySelector("div");
  if (root.next && root.acts !== data.acts) {
    setTimeout(go, 0, root.next);
    root.next = null;
  }
  root.acts = data.acts;
  if (root.shown !== data.html) {
    const open = [...root.querySelectorAll("details[open][id]")].map((details) => details.id);
    root.innerHTML = root.shown = data.html;
    for (const details of root.querySelectorAll("details[id]")) details.open ||= open.includes(details.id);
    root.querySelectorAll(".frame").forEach(viewer);
    for (const own of root.querySelectorAll("[data-link]")) history.replaceState(history.state, "", own.dataset.link);
  }
  const act = (element, more) => setTriggerValue("act", {...JSON.parse(element.dataset.act || "{}"), ...more});
  root.onsubmit = (event) => {
    event.preventDefault();
    act(event.target, {text: event.target.elements.text.value});
  };
  root.onclick = (event) => {
    const target = event.target.closest("a[data-act], button");
    if (!target) return;
    if (target.matches("a")) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      if (target.dataset.act.length <= 2) return go(target.href);
      root.next = target.href;  // once the server has counted the click
      act(target);
    } else if (target.dataset.act) act(target);
    else if (target.dataset.zoom) zoom(root.querySelector(".frame"), +target.dataset.zoom);
    else if ("print" in target.dataset) print();
    else if ("copy" in target.dataset) {
      const text = target.dataset.copy || location.href;
      if (navigator.clipboard) navigator.clipboard.writeText(text).then(() => (target.textContent = "Copied"));
      else prompt("Copy this:", text);
    }
  };
}
