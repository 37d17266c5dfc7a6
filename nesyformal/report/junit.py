"""JUnit XML: a suite for each theory and a case for each claim."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nesyformal.errors import InputError
from nesyformal.report.text import describe
from nesyformal.report.wording import printable, standing
from nesyformal.results import Result

# An undecided claim is an error and not a skip, as the run does not pass with it.
_TAGS = {"expected": "system-out", "unexpected": "failure", "undecided": "error"}


def render(results: Sequence[Result], errors: Sequence[InputError] = ()) -> str:
    root = Element("testsuites", name="nesyformal")
    suites: dict[str, Element] = {}

    def add_case(file: str | None, name: str, seconds: float) -> Element:
        file = printable(file or "theory")
        if file not in suites:
            suites[file] = SubElement(root, "testsuite", name=file)
        return SubElement(
            suites[file], "testcase", classname=file, name=name, file=file, time=f"{seconds:.6f}"
        )

    for result in results:
        case = add_case(result.theory, printable(result.claim), result.seconds)
        outcome = SubElement(case, _TAGS[standing(result)])
        outcome.text = describe(result)
        if not result.as_expected:
            outcome.set("type", result.verdict)
            outcome.set("message", f"{result.verdict}, expected {result.expect}: {printable(result.reason)}")
    for error in errors:
        outcome = SubElement(add_case(error.file, "input", 0), "error", type="InputError")
        outcome.text = printable(error)
        outcome.set("message", outcome.text)
    for group in (root, *suites.values()):
        cases = group.findall(".//testcase")
        group.set("tests", str(len(cases)))
        group.set("failures", str(len(group.findall(".//failure"))))
        group.set("errors", str(len(group.findall(".//error"))))
        group.set("skipped", "0")
        group.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
