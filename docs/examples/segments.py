"""CHAID segments on synthetic data: segments.R, translated. Run it from the repository's root."""

import pandas as pd

import rbridge_trees as rt

credit = pd.read_csv("docs/examples/credit.csv")

rt.set_seed(1)
rows = rt.sample(len(credit), 0.7 * len(credit))
train, test = rt.split_rows(credit, rows)

fit = rt.chaid("Status ~ .", data=train, control=rt.chaid_control(min_parent=80, min_child=30))
print(fit)

rt.chaid_table(fit, target="bad").to_csv("segments_table.csv", index=False)
print(*rt.chaid_rules(fit)["rule"], sep="\n")
print(rt.chaid_gains(fit, target="bad"))
print(rt.chaid_validate(fit, test))

rt.plot(fit).figure.savefig("segments_tree.png")
