# What a credit committee asks of a model. Data: home equity loans, from Baesens, Roesch and
# Scheule, "Credit Risk Analytics". The gains are made up for the example.
table:
  path: data/tables/hmeq.csv
  download: https://github.com/Utartizan/Credit-Risk-Assessment
target: {column: BAD, positive: 1}
columns:
  drop: [JOB] # not to be used, but to be checked
  monotone: {DEBTINC: up, DELINQ: up, DEROG: up, NINQ: up, CLAGE: down}
goal:
  gain: {tp: 4, fp: -1} # declining a bad loan saves four times what a good one earns
report:
  segments: [JOB, REASON, LOAN]
scoring:
  explain: true
