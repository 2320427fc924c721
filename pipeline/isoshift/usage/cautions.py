"""What the log and the report's first screen say about the samples."""

import numpy as np

from isoshift.usage.design import Design
from isoshift.usage.library_effects import MIN_GENES
from isoshift.usage.quality import Quality
from isoshift_schemas.usage_tables import MEASURED_PROPERTIES

MOST_NAMED = 6
SHARED_CHANGES = {
    "three_prime_bias": "coverage rises towards the 3' end by a further {:.2f} times a kilobase",
    "intronic_background": "introns have {:.2f} times the coverage",
    "flanking_background": "flanks have {:.2f} times the coverage",
    "three_prime_extension": "longer 3' ends have {:.2f} times the coverage",
    "duplication": "duplicate reads give {:.1f} times the noise",
}


def warnings_about(
    quality: Quality, design: Design, is_corrected: bool, removes_shared: bool
) -> list[str]:
    """`is_corrected` is false under the published protocol."""
    lines = []
    for name, first, second, difference, _ in quality.differences.itertuples(index=False):
        if name in MEASURED_PROPERTIES:
            more = f"{abs(difference):.3g} {'higher' if difference > 0 else 'lower'}"
            words = name.replace("_", " ")
            lines.append(f"The libraries' {words} is {more} in {second} than in {first}.")
        else:
            size = SHARED_CHANGES[name].format(np.exp(difference))
            fate = (
                "It stays in the calls"
                if not (is_corrected and removes_shared)
                else "It is corrected for, unless you give --no-remove-artefacts"
            )
            note = "" if name == "duplication" else f" This may be technical. {fate}."
            lines.append(f"Across most genes, {size} in {second} as against {first}.{note}")
    if lines and not is_corrected:
        lines.append("The published protocol corrects for nothing, so this may cause calls.")
    elif lines and quality.check:
        lines.append(
            f"As a check, {quality.check['before']:.0%} of windows and junctions have p < 0.05 "
            f"without any correction, and {quality.check['after']:.0%} as tested. "
            "Chance alone gives 5%."
        )
    for flag, applies in quality.flags.drop(
        columns=quality.flags.filter(like=" follows ").columns
    ).items():
        if names := [sample for sample, own in zip(design.samples, applies, strict=True) if own]:
            others = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
            lines.append(f"Check {', '.join(names[:MOST_NAMED])}{others}: {flag}.")
    if is_corrected and removes_shared and not quality.is_learned:
        lines.append(
            f"With under {MIN_GENES} expressed genes, only the libraries' measured geometry is "
            "corrected for, and 3' bias or background may cause calls."
        )
    return lines
