"""The summary as JUnit XML: a test for each finding, and one for having compared anything."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from . import coverage
from .summary import Row, Summary
from .text import clipped, one_line, printable

TEXT_LIMIT = 4000


def render(summary: Summary) -> str:
    suites = Element("testsuites")
    seconds = sum(run.seconds for run in summary.runs)
    suite = SubElement(suites, "testsuite", name="lowerdiff", time=f"{seconds:.1f}")
    properties = SubElement(suite, "properties")
    for name, value in (*coverage.facts(summary), *coverage.unchecked(summary.tally)):
        SubElement(properties, "property", name=one_line(name), value=one_line(str(value)))
    compared = SubElement(suite, "testcase", classname="lowerdiff", name="cases were compared")
    if summary.status.shortfall:
        SubElement(compared, "error", message=one_line(summary.status.shortfall))
    suite.extend(map(_testcase, summary.rows))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
    suite.set("tests", str(len(summary.rows) + 1))
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, "utf-8", xml_declaration=True).decode() + "\n"


def _testcase(row: Row) -> Element:
    title = one_line(row.title)
    testcase = Element(
        "testcase", classname=f"lowerdiff.{row.kind}", name=f"{row.entry.id}: {title}"
    )
    if row.fails:
        parts = (row.entry.record.symptom.detail, row.entry.source())
        failure = SubElement(testcase, "failure", type=row.kind, message=title)
        failure.text = printable("\n\n".join(clipped(part, TEXT_LIMIT) for part in parts if part))
    elif row.status != "fixed":
        link = row.issue.link if row.issue else ""
        SubElement(testcase, "skipped", message=one_line(f"{row.kind}, {row.standing} {link}"))
    return testcase
