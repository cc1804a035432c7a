# R and the packages that the tests compare with. Python's libraries come from pyproject.toml, by pip.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base=4.5
  - r-rpart=4.1.27
  - rpy2=3.6
  - r-rpart.plot=3.1.4
  - r-partykit=1.2_27
  - r-rocr=1.0_12
  - r-caret=7.0_1
  - r-e1071=1.7_17
  - r-catools=1.18.4
  - r-rsample=1.3.2
  - r-parsnip=1.4.1
  - r-workflows=1.3.0
  - r-tune=2.0.1
  - r-haven=2.5.5
  - r-survival=3.8
  - graphviz
  - openjdk=17 # For Spark.
