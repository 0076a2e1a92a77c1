$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  out: {type: string}
  study: {type: [string, "null"]}
  papers: {type: array, items: {type: string}}
  quick: {type: boolean}
  quick_replications: {type: integer, minimum: 2}
