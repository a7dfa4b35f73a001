# yaml-language-server: $schema=schemas/recipe.schema.json
# What every cluster runs. dynamic is what a site may set.
apiVersion: aicr/v1
kind: Recipe
name: fleet
dynamic: [all]
components:
  - name: gpu-operator
