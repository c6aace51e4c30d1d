"""A report's engines as rows of text, for the terminal."""

from edge_runtime.parity.verify import Report


def engine_rows(report: Report) -> list[list[str]]:
    rows = [
        [
            "Engine",
            "File",
            "Kernels",
            "Errors",
            "Changed",
            "Top margin",
            "Mean error",
            "Max error",
            "Bit-exact",
            "Verdict",
        ]
    ]
    if report.float_errors is not None:
        rows.append(["keras", "model.keras", "float32", str(report.float_errors), *[""] * 6])
    for one in report.engines:
        rows.append(
            [
                *(
                    one.engine,
                    one.file,
                    one.kernels,
                    str(one.errors),
                    f"{one.changed} of {one.answers}",
                ),
                f"{one.changed_margins[0]:.2f}" if one.changed else "",
                *(
                    f"{one.mean_error:.3f}",
                    f"{one.max_error:.2f}",
                    "yes" if one.bit_exact else "no",
                ),
                "FAILED" if one.failures else "ok",
            ]
        )
    return rows if report.float_errors is not None else [row[:3] + row[4:] for row in rows]
