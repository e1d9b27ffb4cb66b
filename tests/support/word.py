"""Edit a Word file as a co-author would: in LibreOffice, or quickly and untracked."""

import subprocess
from xml.sax.saxutils import escape

import docx

from support.needs import program

MODULE = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
{}</script:module>"""
MACRO = """
Dim doc
Function Found(words)
  search = doc.createSearchDescriptor()
  search.SearchString = words
  search.SearchCaseSensitive = True
  Found = doc.findFirst(search)
End Function
Sub Swap(words, other)
  place = Found(words)
  place.Text.insertString(place.End, other, False)
  Found(words).setString("")
End Sub
Sub Append(words, more)
  place = Found(words)
  place.Text.insertString(place.End, more, False)
End Sub
Sub NewParagraph(words, more, style)
  place = Found(words)
  cursor = place.Text.createTextCursorByRange(place.End)
  cursor.gotoEndOfParagraph(False)
  place.Text.insertControlCharacter(cursor, 0, False)
  place.Text.insertString(cursor, more, False)
  cursor.ParaStyleName = style
End Sub
Sub Comment(words, author, said)
  note = doc.createInstance("com.sun.star.text.textfield.Annotation")
  note.Author = author
  note.Content = said
  place = Found(words)
  place.Text.insertTextContent(place, note, True)
End Sub
Sub Footnote(words, said)
  note = doc.createInstance("com.sun.star.text.Footnote")
  place = Found(words)
  place.Text.insertTextContent(place.End, note, False)
  note.setString(said)
End Sub
Sub Main
  On Error GoTo Done
  Dim hidden(0) As New com.sun.star.beans.PropertyValue, word(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  word(0).Name = "FilterName" : word(0).Value = "MS Word 2007 XML"
  doc = StarDesktop.loadComponentFromURL("{source}", "_blank", 0, hidden())
  doc.storeToURL("{resaved}", word())
  {steps}
  doc.storeToURL("{target}", word())
Done:
  doc.close(True)
  StarDesktop.terminate()
End Sub
"""


def edited_in_libreoffice(source, folder, steps):
    """Return the file as LibreOffice saves it untouched, and after these lines of Basic."""
    office = [program("soffice"), "--headless", "--norestore", f"-env:UserInstallation={(folder / 'office').as_uri()}"]
    subprocess.run([*office, "--terminate_after_init"], check=True, capture_output=True, timeout=300)
    resaved, target = folder / "resaved.docx", folder / "edited.docx"
    macro = MACRO.format(source=source.as_uri(), resaved=resaved.as_uri(), target=target.as_uri(), steps=steps)
    (folder / "office/user/basic/Standard/Module1.xba").write_text(MODULE.format(escape(macro)), encoding="utf-8")
    subprocess.run([*office, "macro:///Standard.Module1.Main"], check=True, capture_output=True, timeout=300)
    return resaved, target


class WordCopy:
    """A copy of a Word file, to edit without tracking."""

    def __init__(self, source):
        self.document = docx.Document(str(source))

    def paragraph(self, words):
        return next(each for each in self.document.paragraphs if words in each.text)

    def swap(self, old, new, within=""):
        """The words must be in one run of the paragraph that holds `within`."""
        run = next(run for run in self.paragraph(within or old).runs if old in run.text)
        run.text = run.text.replace(old, new, 1)
        return self

    def move(self, words, after):
        self.paragraph(after)._p.addnext(self.paragraph(words)._p)
        return self

    def add(self, text, after):
        self.paragraph(after)._p.addnext(self.document.add_paragraph(text)._p)
        return self

    def saved(self, path):
        self.document.save(str(path))
        return path
