# yaml-language-server: $schema=syncd.schema.json
#
# Animals in categories: an enum, two feeds that refer to each other, and a cascade.
#
#   syncd refresh -c config/animals.yaml
#   syncd query -c config/animals.yaml category 'select=name,animals(name,diet)'
#
# Take a category out of samples/categories.json and refresh: its animals leave the cache. Put it back, and they return.

store: animals.db
socket: animals.sock

entities:
  category:
    key: name
    attributes:
      name: text
      warm_blooded: {type: boolean, default: false}
    relationships:
      animals: {to: animal, many: true, inverse: category, delete: cascade}

  animal:
    key: id
    unique: [name]
    attributes:
      id: integer
      name: {type: text, required: true}
      diet: {type: enum, values: [Herbivore, Carnivore, Omnivore]}   # the feed's "HERBIVORE" is stored as Herbivore
      weight_kg: real
    relationships:
      category: {to: category, required: true}

feeds:
  # The order does not matter: an animal waits until its category is there.
  animals:
    url: samples/animals.ndjson
    entity: animal
    map:
      weight_kg: {path: weight, thousands: ",", nulls: [unknown]}

  categories:
    url: samples/categories.json
    entity: category
