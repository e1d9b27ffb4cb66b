-- Native floats, labels and references, from packages that every TeX installation has.
local columns, floats = require("columns"), require("floats")
local ALIGN = { AlignLeft = "\\raggedright", AlignRight = "\\raggedleft", AlignCenter = "\\centering" }
local apa, two_columns, has_supplement

local function raw(code)
  return pandoc.Inlines({ pandoc.RawInline("latex", code) })
end

local function caption(float, words)
  if not float.number then return #words > 0 and raw("\\caption*{") .. words .. raw("}") or raw("") end
  return raw("\\caption[]{") .. words .. raw("}\\label{" .. float.id .. "}")
end

local function note(float)
  return #float.note > 0 and raw("\\floatnote{") .. floats.note(float) .. raw("}\n") or raw("")
end

local function lines_of(rows)
  local code = pandoc.Inlines({})
  for _, row in ipairs(rows) do
    for index, cell in ipairs(row.cells) do
      code:extend(raw(index > 1 and " & " or "{}") .. pandoc.utils.blocks_to_inlines(cell.contents))
    end
    code:extend(raw(" \\\\\n"))
  end
  return code
end

local function table_(float)
  local grid, spec = columns.breakable(float.content, pandoc.RawInline("latex", "\\allowbreak{}")), ""
  for _, column in ipairs(grid.colspecs) do
    spec = spec .. string.format("Q{%s}{%.4f}", ALIGN[column[1]], column[2] - 0.0001)
  end
  local rows, size = columns.rows(grid), string.format("\\tabletext{%.1f}\n", 8.5 * float.scale)
  for _ = 1, #grid.head.rows do rows:remove(1) end
  local head = raw("\\toprule\n") .. lines_of(grid.head.rows) .. raw("\\midrule\n")
  if float.long then
    return raw((two_columns and "\\onecolumn\n" or "") .. "\\begingroup" .. size .. "\\begin{longtable}{" .. spec .. "}\n")
      .. caption(float, float.title) .. raw("\\\\\n") .. head .. raw("\\endfirsthead\n") .. head
      .. raw("\\endhead\n\\bottomrule\n\\endfoot\n") .. lines_of(rows) .. raw("\\end{longtable}\\vspace{-\\LTpost}\n")
      .. note(float) .. raw("\\endgroup\\medskip" .. (two_columns and "\\twocolumn" or ""))
  end
  local name = two_columns and float.wide and "table*" or "table"
  return raw("\\begin{" .. name .. "}[!htbp]\n") .. caption(float, float.title)
    .. raw("\n" .. size .. "\\begin{tabular}{" .. spec .. "}\n") .. head .. lines_of(rows)
    .. raw("\\bottomrule\n\\end{tabular}\n") .. note(float) .. raw("\\end{" .. name .. "}")
end

local function figure(float)
  local name = two_columns and float.wide and "figure*" or "figure"
  local picture = raw("{\\centering") .. float.content.content .. raw("\\par}\n")
  local body = apa and caption(float, float.title) .. picture .. note(float) or picture .. caption(float, floats.legend(float))
  return raw("\\begin{" .. name .. "}[!htbp]\n") .. body .. raw("\n\\end{" .. name .. "}")
end

local function div(block)
  local float = floats.parts(block)
  if float then return pandoc.Para(float.kind == "Table" and table_(float) or figure(float)) end
  if block.identifier == "refs" then
    block.content:insert(1, pandoc.RawBlock("latex", "\\begin{referencelist}"))
    block.content:insert(pandoc.RawBlock("latex", "\\end{referencelist}"))
  end
  local formula = block.attributes.number and block.content[1].content[1]
  if formula and formula.t == "Math" then
    return pandoc.RawBlock("latex", ("\\begin{equation}\\label{%s}\n%s\n\\end{equation}"):format(block.identifier, formula.text))
  end
  if formula then  -- It is shown as typed, but mentions of it still need a number.
    block.content:insert(1, pandoc.RawBlock("latex", "\\refstepcounter{equation}\\label{" .. block.identifier .. "}"))
  end
  return block.content
end

-- Not verbatim, which a line of the code could end.
local function code_block(block)
  local lines = pandoc.Inlines({})
  for line in (block.text .. "\n"):gmatch("(.-)\n") do
    lines:extend(raw("\\mbox{}") .. pandoc.Inlines({ pandoc.Code(line) }) .. raw("\\par\n"))
  end
  return pandoc.Para(raw("{\\tabletext{8.5}\\raggedright\\setlength{\\parskip}{0pt}\n") .. lines .. raw("}"))
end

local SUPPLEMENT = "\\clearpage\\setcounter{table}{0}\\setcounter{figure}{0}"
  .. "\\renewcommand{\\thetable}{S\\arabic{table}}\\renewcommand{\\thefigure}{S\\arabic{figure}}"

-- TeX would make curls and accents of these.
local STRAIGHT = { ["`"] = "\\textasciigrave{}", ['"'] = "\\textquotedbl{}", ["^"] = "\\textasciicircum{}" }

local function as_typed(word)
  if not word.text:match('[`"^]') then return nil end
  local parts = pandoc.Inlines({})
  for before, mark in word.text:gmatch('([^`"^]*)([`"^]?)') do
    parts:extend({ pandoc.Str(before), pandoc.RawInline("latex", STRAIGHT[mark] or "") })
  end
  return parts
end

return {
  { Meta = function(meta) apa, two_columns = meta.apa, meta["two-column"] end },
  {
    Div = div,
    CodeBlock = code_block,
    Str = as_typed,
    Header = function(heading)
      if heading.identifier == "supplement" then
        has_supplement = true
        return { pandoc.RawBlock("latex", SUPPLEMENT), heading }
      end
      local starts_page = heading.identifier == "how-this-manuscript-was-made" or (apa and heading.identifier == "references")
      if starts_page and heading.identifier ~= "references" and not has_supplement then
        return { pandoc.RawBlock("latex", SUPPLEMENT), heading }
      end
      return starts_page and { pandoc.RawBlock("latex", "\\clearpage"), heading } or nil
    end,
    Cite = function(cite) return cite.content end,
    Image = function(image)
      local width = (image.attributes.width or ""):match("^[%d.]+[icm][nm]$") or "\\linewidth"
      return raw(string.format("\\fittedimage{%s}{../%s}", width, floats.twin(image.src, "pdf")))
    end,
    Link = function(link)
      local word, _, letter = floats.mention(link)
      return word and raw(string.format("%s~\\ref{%s}%s", word, link.target:sub(2), letter)) or nil
    end,
    Span = function(span)
      return span.classes:includes("blank") and raw("\\blankfield{") .. span.content .. raw("}") or span.content
    end,
  },
}
