# conda env create -f environment.yml && conda activate lowdim && pip install .
name: lowdim
channels:
  - conda-forge
dependencies:
  - python>=3.10
  - pip
  - cxx-compiler
  - eigen>=3.4
  - cmake>=3.25
  - ninja
  - scikit-learn>=1.6
  - matplotlib-base
  - psutil
  - tqdm
