-- What the writers share about the figures and tables that structure.lua has found.
local floats = {}

function floats.parts(div)
  if not div.classes:includes("float") or not div.attributes.kind then return nil end
  local given = div.attributes
  return {
    id = div.identifier, kind = given.kind, number = given.number ~= "" and given.number or nil,
    wide = given.wide ~= nil, long = given.long ~= nil, scale = tonumber(given.scale or 1),
    title = div.content[1].content, content = div.content[2], note = div.content[3].content,
  }
end

function floats.note(float)
  return #float.note > 0 and pandoc.Inlines({ pandoc.Emph("Note."), pandoc.Space() }) .. float.note or pandoc.Inlines({})
end

-- A figure's title and note as one legend, for the styles that set it below.
function floats.legend(float)
  local stop = pandoc.utils.stringify(float.title):gsub("†$", ""):match("[.?!]$") and "" or "."
  return float.title .. pandoc.Inlines(stop .. (#float.note > 0 and " " or "")) .. float.note
end

-- The study's own figures have vector twins.
function floats.twin(path, extension)
  local twin = path:gsub("%.png$", "." .. extension)
  return pandoc.path.exists(twin) and twin or path
end

-- The word, number and panel letter of a link such as Figure 2B.
function floats.mention(link)
  if link.target:match("^#%a+:") then
    return pandoc.utils.stringify(link):match("^(%a+) (S?%d+)(%u?)$")
  end
end

return floats
