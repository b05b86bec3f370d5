name: fourmc
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - -r requirements.txt
# MLflow names the environment by this file's text alone, so `make lock` keeps the lock's checksum here.
# requirements.txt 647dd16364565b85c4878d3dc060b13da52c1d6b27589c74523a07c1d3e9a4d4
