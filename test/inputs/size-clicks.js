// Uses the treemap page, and writes down what it shows after each step.
(async () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const map = document.querySelector("canvas"), seen = [];
  const note = step => seen.push(`${step}: ${location.hash}, ${all("nav button").length} steps, ` +
    `${all("nav button").at(-1).textContent}, ${all("li").length} listed`);

  const painted = map.getContext("2d").getImageData(8, 8, 1, 1).data[3] > 0;
  seen.push(`title: ${document.title}, elements from names: ${all("img").length}, painted: ${painted}`);
  for (let i = 0; i < 2; i++) {
    const {left, top} = map.getBoundingClientRect();
    map.dispatchEvent(new MouseEvent("click", {clientX: left + 50, clientY: top + 50}));
    note("click");
  }
  all("li button").find(button => button.title.startsWith("k")).click();
  note("list");
  dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
  note("escape");
  location.hash = "1";
  await new Promise(done => setTimeout(done, 100));
  note("address");
  all("nav button")[0].click();
  Object.assign(all("input")[0], {value: "SAXPY"}).dispatchEvent(new Event("input"));
  note("filter");
  document.body.append(Object.assign(document.createElement("pre"),
                                     {id: "seen", textContent: seen.join("\n") + "\n"}));
})();
