types:
  day: date
  note: string?
  item: {sku: string, price: "decimal(10,2)", tags: [string?]}
  everything:
    flag: bool
    count: int
    ratio: float
    money: decimal(38,4)
    text: string
    data: bytes
    extra: json
    day: day
    at: timestamp
    flags: [bool]
    grid: [[int]]
    items: [item]
    place: {city: string, spot: {x: float, y: float?}}
    best: item?
    scores: "[int]?"
    note: note
  number: {n: int}
  class: {new: int, errno: int, userId: int, _id: int, id: int, 2nd: int, größe: int, 名前: int, std: int, "a\"b\\??/\n*/ c": int}
  名前: {名前: class}
functions:
  same:
    operator: map
    inputs: [{name: all, type: everything}]
    output: {type: everything}
  spoil:
    operator: map
    inputs: [{name: all, type: everything}]
    output: {type: everything}
  delete:
    operator: map
    inputs: [{name: this, type: 名前}]
    output: {type: 名前}
  is-odd:
    operator: filter
    inputs: [{name: number, type: number}]
    output: {type: bool}
  halve:
    operator: filter-map
    inputs: [{name: number, type: number}]
    output: {type: number}
  square:
    operator: map
    inputs: [{name: number, type: number}]
    output: {type: number}
  count-to:
    operator: flat-map
    inputs: [{name: number, type: number}]
    output: {type: number}
  by-last-digit:
    operator: map
    inputs: [{name: number, type: number}]
    output: {type: key-value, properties: {key: {type: int}, value: {type: number}}}
  by-digits:
    operator: flat-map
    inputs: [{name: number, type: number}, {name: old, type: int, kind: key}]
    output: {type: key-value, properties: {key: {type: {digit: int, old: int?}}, value: {type: int}}}
  add-key:
    operator: filter-map
    inputs: [{name: key, type: int, kind: key}, {name: number, type: number}]
    output: {type: key-value, properties: {key: {type: int}, value: {type: number}}}
  total:
    operator: map
    inputs: [{name: order, type: {items: [{price: "decimal(12,3)"}]}}]
    output: {type: {sum: "decimal(12,3)", tenth: "decimal(10,2)", is_large: bool}}
