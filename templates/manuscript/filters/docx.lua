-- Word's own captions, number fields and cross-references, in named styles that a reference file can restyle.
local floats = require("floats")
local apa
local bookmarks = 9000

local function raw(xml)
  return pandoc.Inlines({ pandoc.RawInline("openxml", xml) })
end

local function styled(style, inlines)
  return pandoc.Div({ pandoc.Para(inlines) }, { ["custom-style"] = style })
end

local function field(instruction, shown, format)
  local run = "<w:r><w:rPr>" .. (format or "") .. "</w:rPr>%s</w:r>"
  local function mark(kind) return run:format('<w:fldChar w:fldCharType="' .. kind .. '"/>') end
  return mark("begin") .. run:format('<w:instrText xml:space="preserve"> ' .. instruction .. " </w:instrText>")
    .. mark("separate") .. run:format("<w:t>" .. shown .. "</w:t>") .. mark("end")
end

local function bookmark_for(id)
  return "_Ref" .. tonumber(pandoc.utils.sha1(id):sub(1, 7), 16)
end

local function counter(kind, id, number, format)
  bookmarks = bookmarks + 1
  local around = '<w:bookmarkStart w:id="%d" w:name="%s"/>%s<w:bookmarkEnd w:id="%d"/>'
  local series, count = number:match("^(S?)(%d+)$")  -- The supplement counts apart.
  local prefix = series ~= "" and "<w:r><w:rPr>" .. (format or "") .. "</w:rPr><w:t>S</w:t></w:r>" or ""
  local counted = prefix .. field("SEQ " .. kind .. series .. " \\* ARABIC", count, format)
  return raw(around:format(bookmarks, bookmark_for(id), counted, bookmarks))
end

local function caption(float, words)
  if not float.number then return words end
  local name = pandoc.Inlines({ pandoc.Strong(float.kind .. " ") }) .. counter(float.kind, float.id, float.number, "<w:b/>")
  if apa then return name .. pandoc.Inlines({ pandoc.LineBreak(), pandoc.Emph(words) }) end
  return name .. pandoc.Inlines({ pandoc.Strong("."), pandoc.Space() }) .. words
end

local function float_blocks(float)
  local note = styled("Note", #float.note > 0 and floats.note(float) or pandoc.Inlines("\u{a0}"))
  if float.kind == "Table" then
    local style = float.scale < 1 and "Small Table Text" or "Table Text"
    local grid = float.content:walk({ Plain = function(cell) return styled(style, cell.content) end })
    return { styled("Table Caption", caption(float, float.title)), grid, note }
  end
  local picture = styled("Captioned Figure", float.content.content)
  if apa then return { styled("Image Caption", caption(float, float.title)), picture, note } end
  return { picture, styled("Image Caption", caption(float, floats.legend(float))) }
end

local function div(block)
  local float = floats.parts(block)
  if float then
    local blocks = pandoc.Blocks(float_blocks(float))
    if float.wide then
      blocks:insert(1, styled("Span Begins", " "))
      blocks:insert(styled("Span Ends", " "))
    end
    return blocks
  end
  if block.attributes.number then
    local formula = pandoc.utils.blocks_to_inlines(block.content):walk({
      Math = function(math) return pandoc.Math("InlineMath", math.text) end,
    })
    local tab, number = raw("<w:r><w:tab/></w:r>"), counter("Equation", block.identifier, block.attributes.number)
    return styled("Equation", tab .. formula .. tab .. pandoc.Inlines("(") .. number .. pandoc.Inlines(")"))
  end
end

local function title_block(document)
  local meta, front = document.meta, pandoc.Blocks({})
  for _, part in ipairs({ { "authors", "Author" }, { "affiliations", "Affiliation" }, { "author-note", "Affiliation" } }) do
    for _, line in ipairs(meta[part[1]] or {}) do front:insert(styled(part[2], line)) end
  end
  if meta.abstract then
    front:extend({ styled("Abstract Title", "Abstract"), pandoc.Div(meta.abstract, { ["custom-style"] = "Abstract" }) })
  end
  for _, line in ipairs(meta.keywords or {}) do
    front:insert(styled("Keywords", pandoc.Inlines({ pandoc.Emph("Keywords:"), pandoc.Space() }) .. line))
  end
  front:insert(styled("Span Ends", " "))
  local subject = meta["running-head"] and pandoc.utils.stringify(meta["running-head"])
  return pandoc.Pandoc(front .. document.blocks, { title = meta.title, subject = subject, edition = meta.edition })
end

return {
  { Meta = function(meta) apa = meta.apa end },
  {
    Div = div,
    Pandoc = title_block,
    Link = function(link)
      local word, number, letter = floats.mention(link)
      if not word then return nil end
      local reference = field("REF " .. bookmark_for(link.target:sub(2)) .. " \\h \\* MERGEFORMAT", number)
      return pandoc.Inlines(word .. " ") .. raw(reference) .. pandoc.Inlines(letter)
    end,
    Span = function(span) return span.classes:includes("blank") and pandoc.Span(span.content, { class = "mark" }) or nil end,
  },
}
