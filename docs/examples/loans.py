"""Loan defaults on synthetic data: loans.R, translated. Run it from the repository's root."""

import pandas as pd

import rbridge_trees as rt

loans = pd.read_csv("docs/examples/loans.csv")

# Balance the classes: every default, and as many of the others.
rt.set_seed(42)
defaults = loans[loans["defaulted"] == "yes"]
repaid = loans[loans["defaulted"] == "no"]
balanced = pd.concat([defaults, repaid.iloc[rt.sample(len(repaid), len(defaults)) - 1]])

balanced = pd.get_dummies(balanced, columns=["purpose"], prefix_sep="", dtype=int)

rows = rt.create_data_partition(balanced["defaulted"], p=0.75, list=False)
train, test = rt.split_rows(balanced, rows)

fit = rt.rpart("defaulted ~ .", data=train, method="class")
print(fit)
predicted = rt.predict(fit, test, type="class")
print(rt.confusion_matrix(predicted, test["defaulted"], positive="yes", mode="everything"))
