"""Results as one self-contained page, or as a fragment for a notebook. Neither has a script."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from nesyformal import __version__
from nesyformal.errors import InputError
from nesyformal.report import states, wording
from nesyformal.report.drawing import draw
from nesyformal.report.svg import text
from nesyformal.results import Counterexample, Result
from nesyformal.theory import Theory

_MAX_TIMES, _MAX_NEURONS = 24, 40
_MAX_KNOWLEDGE_LINES = 40

_STYLE = """
.nesyformal { font: 15px/1.45 system-ui, sans-serif; color: #1f2933; background: #fff; padding: .5em 1em;
  overflow-wrap: anywhere; }
.nesyformal h1 { font-size: 1.4em; }
.nesyformal h2 { font-size: 1.1em; margin: 2em 0 .5em; padding-bottom: .2em; border-bottom: 1px solid #cbd2d9; }
.nesyformal a { color: #2563a8; }
.nesyformal .claim { margin: .7em 0; }
.nesyformal .claim > :not(:first-child) { margin: .4em 0 .4em 1.6em; }
.nesyformal .verdict { display: inline-block; min-width: 5.2em; margin: 1px 0; text-align: center; border-radius: 4px;
  font-weight: 600; background: #e4e7eb; }
.nesyformal .expected { background: #d5f0dc; color: #14532d; }
.nesyformal .unexpected { background: #c2261f; color: #fff; }
.nesyformal .undecided { background: #ffe9a8; color: #5c3d00; }
.nesyformal p.summary { padding: .5em .8em; border-radius: 4px; font-weight: 600; }
.nesyformal .label, .nesyformal summary { color: #52606d; }
.nesyformal summary { cursor: pointer; }
.nesyformal .counterexample { border-left: 3px solid #c2261f; padding-left: .8em; }
.nesyformal .wide { overflow-x: auto; max-width: 100%; }
.nesyformal table { border-collapse: collapse; font: 13px monospace; margin: .3em 0; white-space: nowrap; }
.nesyformal th, .nesyformal td { border: 1px solid #cbd2d9; padding: .15em .6em; text-align: center; color: inherit; }
.nesyformal th small { display: block; font-weight: normal; color: #52606d; }
.nesyformal .changed { background: #ffe9a8; }
.nesyformal .figures { display: flex; flex-wrap: wrap; gap: .8em; align-items: flex-start; }
.nesyformal figure { margin: .4em 0; border: 1px solid #e4e7eb; }
.nesyformal svg { display: block; max-width: 100%; height: auto; }
.nesyformal pre { background: #f5f7fa; color: inherit; padding: .5em .8em; margin: .4em 0; white-space: pre-wrap; }
"""


def render(results: Sequence[Result], errors: Sequence[InputError] = ()) -> str:
    role, summary = wording.summary(results, errors)
    body = ["<h1>nesyformal report</h1>", f'<p class="summary {role}">{text(summary)}</p>']
    body += [f'<p class="claim">{_badge("error", "unexpected")} {text(error)}</p>' for error in errors]
    theories = _by_theory(results)
    for number, group in enumerate(theories if len(theories) > 1 else ()):
        role, summary = wording.summary(group, ())
        link = f'<a href="#theory-{number}">{text(group[0].theory or "theory")}</a>'
        word = {"expected": "pass", "unexpected": "fail", "undecided": "open"}[role]
        body.append(f'<div>{_badge(word, role)} {link} <span class="label">{text(summary)}</span></div>')
    for number, group in enumerate(theories):
        body.append(f'<h2 id="theory-{number}">{text(group[0].theory or "theory")}</h2>')
        body += _theory(group, unfolded=len(theories) == 1)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta name="generator" content="nesyformal {__version__}"><title>nesyformal report</title>\n'
        f"<style>body {{ max-width: 78em; margin: auto; }}{_STYLE}</style></head>\n"
        '<body><main class="nesyformal">\n' + "\n".join(body) + "\n</main></body></html>\n"
    )


def fragment(results: Sequence[Result]) -> str:
    """The extra classes stop a notebook from typesetting names that hold a $."""
    theories, body = _by_theory(results), []
    for group in theories:
        body += [f"<h2>{text(group[0].theory or 'theory')}</h2>"] if len(theories) > 1 else []
        body += _theory(group, unfolded=False)
    return (
        f'<div class="nesyformal tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>{"".join(body)}</div>'
    )


def _by_theory(results: Sequence[Result]) -> list[list[Result]]:
    return [list(group) for _, group in groupby(results, key=lambda each: each.theory or id(each.subject))]


def _theory(results: list[Result], unfolded: bool) -> Iterator[str]:
    """Its notes on names come once, and not under each claim."""
    first = results[0]
    of_theory = first.subject.reading.notes if first.subject else ()
    notes = [note for note in of_theory if any(note in result.notes for result in results)]
    yield from _labelled(("note", note) for note in notes)
    for result in results:
        yield _claim(replace(result, notes=[note for note in result.notes if note not in notes]))
    yield _knowledge(first)
    if not any(result.counterexample for result in results):
        yield _figures(first, unfolded)


def _badge(word: str, role: str) -> str:
    return f'<span class="verdict {role}">{word}</span>'


def _claim(result: Result, whole: Result | None = None, theory: Theory | None = None) -> str:
    remark = wording.expectation(result) if whole is None else ""
    theory = theory or result.subject
    badge = _badge(result.verdict, wording.standing(result) if whole is None else "part")
    blocks = [
        f"<div>{badge} <b>{text(result.claim)}</b>{f' ({remark})' * bool(remark)}: {text(result.reason)}</div>"
    ]
    blocks += _labelled(wording.facts(result, whole))
    parts, others = wording.telling_parts(result)
    blocks += [_claim(part, result, theory) for part in parts]
    blocks += [f'<div class="label">{others}</div>'] if others else []
    for counterexample in wording.counterexamples(result):
        lines = [*_table(counterexample, theory), *_labelled(wording.findings(counterexample, result.reason))]
        blocks += [f'<div class="counterexample">{"".join(lines)}</div>'] if lines else []
    if whole is None and result.counterexample:
        blocks.append(_figures(result, unfolded=True))
    return f'<div class="claim">{"".join(blocks)}</div>'


def _labelled(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [f'<div><span class="label">{text(label)}:</span> {text(said)}</div>' for label, said in pairs]


def _table(counterexample: Counterexample, theory: Theory | None) -> Iterator[str]:
    if not counterexample.states:
        return
    table = states.counterexample_table(counterexample, theory, _MAX_TIMES, _MAX_NEURONS)
    timed = len(table.times) > 1
    heads = [text(name) + "<small>hidden</small>" * (name in table.hidden) for name in table.values]
    rows = ["<th>update</th>" * timed + "".join(f"<th>{head}</th>" for head in heads)]
    for row, time in enumerate(table.times):
        looks = [
            '<td class="changed">' if row and own[row] != own[row - 1] else "<td>"
            for own in table.values.values()
        ]
        cells = [f"{start}{text(own[row])}</td>" for start, own in zip(looks, table.values.values())]
        rows.append(f"<th>{time}</th>" * timed + "".join(cells))
    yield f'<div class="wide"><table>{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'
    yield from (f'<div class="label">{text(remark)}</div>' for remark in table.remarks)


def _figures(result: Result, unfolded: bool) -> str:
    figures = []
    for of_states in (False, True):
        with suppress(InputError):  # this kind of network has no such picture
            figures.append(f'<figure class="wide">{draw(result, states=of_states).svg()}</figure>')
    return _folded("diagrams", f'<div class="figures">{"".join(figures)}</div>', unfolded) if figures else ""


def _knowledge(result: Result) -> str:
    knowledge = result.subject and result.subject.stated_knowledge
    if knowledge is None or (written := str(knowledge)) == repr(knowledge):
        return ""
    lines = written.splitlines()
    shown = [text(wording.clipped(line, 500)) for line in lines[:_MAX_KNOWLEDGE_LINES]]
    shown += (
        [f"... {wording.counted(len(lines) - len(shown), 'more line')}"] if len(lines) > len(shown) else []
    )
    return _folded(f"knowledge base ({knowledge.logic})", "<pre>" + "\n".join(shown) + "</pre>", False)


def _folded(summary: str, content: str, unfolded: bool) -> str:
    return f"<details{' open' * unfolded}><summary>{summary}</summary>{content}</details>"
