"""Credit scoring on synthetic data: credit_scoring.R, translated. Run it from the repository's root."""

import matplotlib.pyplot as plt
import pandas as pd

import rbridge_trees as rt

credit = pd.read_csv("docs/examples/credit.csv")

rt.set_seed(1)
rows = rt.sample(len(credit), 0.7 * len(credit))
train, test = rt.split_rows(credit, rows)

fit = rt.rpart("Status ~ .", data=train, control=rt.rpart_control(cp=0.001))
rt.printcp(fit)
best = rt.prune(fit, cp=rt.best_cp(fit))
print(best)

print(rt.confusion_matrix(rt.predict(best, test, type="class"), test["Status"], positive="bad"))

scores = rt.prediction(rt.predict(best, test, type="prob")["bad"], test["Status"] == "bad")
lift = rt.performance(scores, "lift", "rpp")
print(f"AUC {scores.auc:.10f}")
print(f"KS  {scores.ks:.10f}")
for value, share in zip(lift.y_values[1:], lift.x_values[1:], strict=True):
    print(f"Lift {value:.6f} in the top {share:.6f}")

rt.rpart_plot(best).figure.savefig("credit_scoring_tree.png")
figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
for kind, ax in zip(["roc", "lift", "ks"], axes, strict=True):
    scores.plot(kind, ax=ax)
figure.savefig("credit_scoring_curves.png")
