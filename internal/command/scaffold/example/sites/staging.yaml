# yaml-language-server: $schema=../schemas/site.schema.json
# What only staging has.
apiVersion: aicr/v1
kind: Site
