-- Hand figures, tables, equations and references to the functions that paper.typ defines.
local columns, floats, typst_math = require("columns"), require("floats"), require("typst_math")
local ALIGN = { AlignLeft = "left", AlignRight = "right", AlignCenter = "center" }
local CHANGES = { inserted = '#text(fill: rgb("#0047ab"))[#underline', deleted = '#text(fill: rgb("#b3261e"))[#strike' }

local function raw(code)
  return pandoc.Inlines({ pandoc.RawInline("typst", code) })
end

local function bracketed(inlines)
  return #inlines > 0 and raw("[") .. inlines .. raw("]") or raw("none")
end

local function label(id)
  return raw(id ~= "" and "#metadata(none)<" .. id .. ">" or "")
end

local function grid(table_)
  table_ = columns.breakable(table_, pandoc.RawInline("typst", "#h(0pt);"))
  local widths, aligns = "", ""
  for _, spec in ipairs(table_.colspecs) do
    widths, aligns = widths .. string.format("%.4ffr,", spec[2]), aligns .. ALIGN[spec[1]] .. ","
  end
  local code = raw(string.format("ruled((%s), (%s), %d,\n", widths, aligns, #table_.head.rows))
  for _, row in ipairs(columns.rows(table_)) do
    for _, cell in ipairs(row.cells) do
      code:extend(raw("[#\"\";") .. pandoc.utils.blocks_to_inlines(cell.contents) .. raw("],"))
    end
  end
  return code .. raw(")")
end

local function float(found)
  local body = found.kind == "Table" and grid(found.content) or bracketed(found.content.content)
  local options = '#float("%s", %s, wide: %s, long: %s, scale: %s, title: '
  return pandoc.Para(
    raw(options:format(found.kind, found.number and '"' .. found.number .. '"' or "none", found.wide, found.long, found.scale))
      .. bracketed(label(found.id) .. found.title) .. raw(", note: ") .. bracketed(floats.note(found))
      .. raw(", legend: ") .. bracketed(label(found.id) .. floats.legend(found)) .. raw(", ") .. body .. raw(")")
  )
end

local function wrapped(opening, blocks)
  return pandoc.Blocks({ pandoc.RawBlock("typst", opening .. "[") }) .. blocks .. pandoc.Blocks({ pandoc.RawBlock("typst", "]") })
end

function Div(div)
  local found = floats.parts(div)
  if found then return float(found) end
  if div.identifier == "refs" then return wrapped("#references", div.content) end
  if div.attributes.number then
    return wrapped("#numbered(" .. div.attributes.number .. ")", pandoc.Blocks({ pandoc.Plain(label(div.identifier)) }) .. div.content)
  end
  return div.content
end

function Math(formula)
  return raw(typst_math.written(formula))
end

-- A line that leads into a numbered equation stays on its page.
function Blocks(blocks)
  for place = #blocks - 1, 1, -1 do
    local line, after = blocks[place], blocks[place + 1]
    local leads = after.t == "RawBlock" and after.text:match("^#numbered")
    if leads and line.t == "Para" and #pandoc.utils.stringify(line) < 100 then
      line.content = raw("#block(sticky: true)[#\"\";") .. line.content .. raw("]")
    end
  end
  return blocks
end

function Image(image)
  local width = image.attributes.width
  width = width and (width:match("^[%d.]+[icm][nm]$") or width:match("^[%d.]+%%$")) or "auto"
  return raw(string.format('#picture("/%s", %s)', floats.twin(image.src, "pdf"), width))
end

-- Typst reads a bare ( or . straight after a call as part of that call, which would garble t(12).
local function closed(inline)
  return { inline, pandoc.RawInline("typst", "/**/") }
end
Emph, Strong, Subscript, Superscript, Link, SmallCaps = closed, closed, closed, closed, closed, closed

function Span(span)
  if span.classes:includes("blank") then return raw("#highlight[") .. span.content .. raw("];") end
  if span.classes:includes("role") then return raw("#text(fill: luma(105))[") .. span.content .. raw("];") end
  for class, style in pairs(CHANGES) do
    if span.classes:includes(class) then return raw(style .. '[#"";') .. span.content .. raw("]];") end
  end
  if span.classes:includes("csl-left-margin") then return raw("#box(width: 2em)[#\"\";") .. span.content .. raw("];") end
  return span.content
end

function Cite(cite)
  return cite.content
end

-- Typst would make an ellipsis, a minus sign or a link of these. In a string they stay as typed.
function Str(word)
  if word.text:match("%.%.%.") or word.text:match("%-[%d?]") or word.text:match("://") then
    return raw('#"' .. word.text:gsub('[\\"]', "\\%0") .. '";')
  end
end
