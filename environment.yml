name: fewnodes
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - jupyter
  - numpy>=2.0
  - pandas>=2.2
  - matplotlib>=3.9
  - pydoe2
  - deap
  - papermill
  - pytest
  - pytest-xdist
  - nbval
  - numba>=0.61
  - scikit-learn>=1.6
  - scipy>=1.13
  - filelock
  - latex2mathml
  - lazy-loader
  - tqdm
  - distributed
  - openpyxl
  - statsmodels
  - pip
  - pip:
      - --editable .[test]
