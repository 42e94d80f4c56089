# What every study starts from. docs/recipe.md lists all settings and their defaults.
seed: 0
