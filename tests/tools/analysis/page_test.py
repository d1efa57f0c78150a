"""The report's page, in headless Chromium."""

import html
import json
import re
import unittest

from harness import CommandTest
from rig import HOSTILE, PLANTED, as_lines, load, record

KERNELS = "copy:65536:256 bank_conflicts:8192:256 divergence:16384:256"
WATCH = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
# Runs a test's own code once the charts are drawn, and leaves what it returns in the page.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const click = (selector, text) => all(selector).find((element) => element.textContent === text).click();
const drawn = () => new Promise((resolve) => setTimeout(resolve, 50));
drawn().then(async () => { %s }).catch((error) => errors.push(error.stack)).then((value) =>
  document.body.replaceChildren(el("pre", JSON.stringify({ value, errors }))));
</script>"""


class PageTest(CommandTest):
    def seen(self, code, *files):
        self.twinwarp("report", *files, "-o", "page.html")
        page = self.folder / "page.html"
        page.write_text(page.read_text().replace("<body>", "<body>" + WATCH, 1) + PROBE % code)
        flags = "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"
        done = self.execute(
            "chromium",
            *flags,
            "--user-data-dir=browser",
            "--virtual-time-budget=5000",
            "--dump-dom",
            page.as_uri(),
            LD_PRELOAD="",
        )
        found = json.loads(html.unescape(re.search(r"<pre[^>]*>(.*?)</pre>", done.stdout)[1]))
        self.assertEqual(found["errors"], [])
        return found["value"]

    def test_every_view_is_drawn(self):
        titles, painted = self.seen(
            """const isPainted = (canvas) => {
                 const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
                 return data.some((red, i) => i % 4 === 0 && data[i + 3] > 0 && data[i + 2] > red + 120);
               };
               return [texts("h3"), all("canvas").map(isPainted)];""",
            record("one_wrong:262144:256", "--profile", "--flush-caches", slow=1),
        )
        for title in ("Timeline", "Roofline", "What limits occupancy", "Active lanes", "Each DRAM channel's use"):
            self.assertIn(title, titles)
        self.assertEqual(painted, [True] * (len(titles) - 1))

    def test_the_table_sorts_and_a_click_shows_a_kernel_with_its_source(self):
        names, heading, rows = self.seen(
            """click("th button", "Kernel");
               click(".name", "bank_conflicts");
               await drawn();
               return [texts(".name"), texts("h2").at(-1), texts(".source tr")];""",
            record(KERNELS, "--profile", slow=1),
        )
        self.assertEqual((names, heading), (["bank_conflicts", "copy", "divergence"], "bank_conflicts"))
        [row] = [row for row in rows if "sum += tile[" in row]
        self.assertIn("262,144 passes (32.0\xd7 the least)", row)

    def test_a_small_figure_keeps_its_row(self):
        path = record("copy:32")
        self.assertLess(load(path, "launch")[0]["metrics"]["energy_joules"], 0.005)
        labels = self.seen('return texts(".figures td:first-child");', path)
        self.assertIn("energy", labels)

    def test_several_files_are_compared(self):
        files = (
            record(KERNELS, "--profile"),
            record(KERNELS, "--profile", slow=1),
            record("atomics:32", "--mode=functional"),
        )
        first, second = self.seen('return texts(".comparison");', *files)
        self.assertRegex(first, "B is [0-9.]+. slower: bank conflicts")
        self.assertIn("Both wrote the same results.", first)
        self.assertRegex(second, "^C against A.*Unpaired.*atomicsC1")

    def test_names_source_and_commands_stay_text(self):
        source = self.write("hostile.cl", PLANTED.read_text().replace("in[I]; }", f"in[I]; }} // {HOSTILE}", 1))
        records = load(record("copy:32", "--profile", source=self.folder / source))
        changes = {"launch": {"kernel": HOSTILE}, "run": {"command": [HOSTILE]}}
        finding = {"type": "finding", "check": "race", "message": HOSTILE, "count": 1}
        name = self.write("<b>", as_lines([each | changes.get(each["type"], {}) for each in records] + [finding]))
        *places, title, intruders = self.seen(
            """return [...[".name", ".file > .note", ".source", ".bad"].map((place) => texts(place)[0]),
                       document.title, all("img, b").length];""",
            name,
            name,
        )
        self.assertEqual([HOSTILE in place for place in places], [True] * 4, places)
        self.assertEqual((title, intruders), ("twinwarp report", 0))

    def test_a_missing_source_leaves_the_rest(self):
        source = self.write("moved.cl", '#line 1 "absent.cl"\n' + PLANTED.read_text())
        text, charts = self.seen(
            'return [texts(".source")[0], all("canvas").length];',
            record("copy:4096", "--profile", source=self.folder / source),
        )
        self.assertRegex(text, "absent.cl.*could not be read.*sectors")
        self.assertGreater(charts, 8)

    def test_ten_thousand_launches_make_a_small_page(self):
        run, *_, launch = load(record("copy:32"))
        launches = [
            launch | {"id": i, "kernel": f"k{i % 500}", "start_ns": 3000 * i, "end_ns": 3000 * i + 2000}
            for i in range(10000)
        ]
        rows, bars = self.seen(
            """const bars = Chart.getChart(all("canvas")[0]).data.datasets[0].data;
               return [all(".choice").length, bars.map((bar) => bar.count)];""",
            self.write("many", as_lines([run, *launches])),
        )
        self.assertEqual((rows, sum(bars)), (20, 10000))
        self.assertLess(len(bars), 1000)


unittest.main()
