-- Whatever the source says, nothing in it runs as code or reads a file from outside the study.
local ATTRIBUTES = { width = "^[%d.]+[%a%%]*$", number = "^%d+$", cell = "^[%w_.-]+$" }
local PICTURES = { png = true, jpg = true, jpeg = true }

local function refuse(message)
  error("Cannot typeset: " .. message, 0)
end

-- Writers turn unknown attributes into event handlers and Typst arguments.
local function plain_attributes(element)
  local kept = {}
  for name, pattern in pairs(ATTRIBUTES) do
    kept[name] = (element.attributes[name] or ""):match(pattern)
  end
  local classes = element.classes:filter(function(class) return class:match("^[%w-]+$") end)
  element.attr = pandoc.Attr(element.identifier:match("^[%w_.:-]+$") or "", classes, kept)
  return element
end

local function image(element)
  local inside = element.src:match("^%.%./(.*)") or "manuscript/" .. element.src
  if element.src:match("^[/~]") or inside:find("..", 1, true) or inside:match("^/") or inside:match("[:\\]") then
    refuse("The image " .. element.src .. " is outside the study. Copy it into the study's figures folder.")
  end
  if not inside:match("^[%w_./-]+$") or not PICTURES[inside:lower():match("%.(%w+)$") or ""] then
    refuse("The image " .. element.src .. " must be a PNG or JPEG, named with letters, digits, - and _ only.")
  end
  if not pandoc.path.exists(inside) then
    refuse("The image " .. element.src .. " is missing. Its path starts from the manuscript folder.")
  end
  element.src = inside
  return plain_attributes(element)
end

local function link(element)
  local target = element.target
  if (target:match("^https?://") or target:match("^mailto:") or target:match("^#")) and not target:match("[\\{}^]") then
    return plain_attributes(element)
  end
  return element.content
end

-- Otherwise a norm's bars come back as a relation, and an operator's name as a product of letters.
local function surviving(tex)
  tex = tex:gsub("\\left\\|", "\\lVert "):gsub("\\right\\|", "\\rVert "):gsub("\\|(.-)\\|", "\\lVert %1\\rVert ")
  tex = tex:gsub("\\operatorname%*?{([%a\\, ]+)}", function(name)
    return not name:match("\\%a") and "\\text{" .. name:gsub("\\,", " ") .. "}"
  end)
  return (tex:gsub("\\mathrm{(%a%a+)}", "\\text{%1}"))
end

-- A formula is read and written afresh, so only mathematics survives. One that cannot be read is shown as typed.
local function mathematics(element)
  local formula = pandoc.Math(element.mathtype, surviving(element.text))
  local mathml = pandoc.write(pandoc.Pandoc({ pandoc.Plain({ formula }) }), "html", { html_math_method = "mathml" })
  local rewritten
  pandoc.read((mathml:gsub("<annotation.-</annotation>", "")), "html"):walk({
    Math = function(found) rewritten = found.text end,
  })
  local fence = element.mathtype == "InlineMath" and "$" or "$$"
  return rewritten and pandoc.Math(element.mathtype, rewritten) or pandoc.Inlines(fence .. element.text .. fence)
end

return { {
  Image = image, Link = link, Math = mathematics,
  Span = plain_attributes, Div = plain_attributes, Header = plain_attributes, Table = plain_attributes,
  Figure = plain_attributes, Code = plain_attributes, CodeBlock = plain_attributes,
} }
