// Makes hyparquet.parquet: npm install hyparquet-writer, then node hyparquet.mjs
import { parquetWriteFile } from 'hyparquet-writer'

const required = { repetition_type: 'REQUIRED' }
const optional = { repetition_type: 'OPTIONAL' }
const text = { type: 'BYTE_ARRAY', converted_type: 'UTF8' }
const bytes = { type: 'BYTE_ARRAY', ...required }

parquetWriteFile({
  filename: 'hyparquet.parquet',
  rowGroupSize: 2,
  columnData: [
    { name: 'name', data: ['a', 'b', 'a'] },
    { name: 'flag', data: [true, null, false] },
    { name: 'big', data: [1n, 2n ** 60n, null] },
    { name: 'half', data: [1.5, -0.25, null] },
    { name: 'at', data: [new Date(1793610000123), null, new Date(0)] },
    { name: 'doc', data: [{ a: [1] }, null, 'text'] },
    { name: 'tags', data: [['x', null], [], null] },
    { name: 'point', data: [{ x: 1, label: 'p' }, null, { x: 2, label: null }] },
    { name: 'any', data: [{ k: [1, 'two', null] }, 7, null] },
  ],
  schema: [
    { name: 'root', num_children: 9 },
    { name: 'name', ...text, ...required },
    { name: 'flag', type: 'BOOLEAN', ...optional },
    { name: 'big', type: 'INT64', ...optional },
    { name: 'half', type: 'FIXED_LEN_BYTE_ARRAY', type_length: 2, logical_type: { type: 'FLOAT16' }, ...optional },
    { name: 'at', type: 'INT64', converted_type: 'TIMESTAMP_MILLIS', ...optional },
    { name: 'doc', type: 'BYTE_ARRAY', converted_type: 'JSON', ...optional },
    { name: 'tags', converted_type: 'LIST', num_children: 1, ...optional },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    { name: 'element', ...text, ...optional },
    { name: 'point', num_children: 2, ...optional },
    { name: 'x', type: 'INT32', ...required },
    { name: 'label', ...text, ...optional },
    { name: 'any', logical_type: { type: 'VARIANT' }, num_children: 2, ...optional },
    { name: 'metadata', ...bytes },
    { name: 'value', type: 'BYTE_ARRAY', ...optional },
  ],
})
