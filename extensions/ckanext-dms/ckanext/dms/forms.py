"""Multipart forms, read with no copy between the socket and the file. Werkzeug's own parser makes five."""

import io
from typing import IO, Any

import flask
from ckan import model
from ckanext.dms.uploads import Spool
from python_multipart.multipart import MultipartParser
from werkzeug.datastructures import FileStorage, Headers
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.http import parse_options_header

_READ_SIZE = 256 << 10


class FormParser(FormDataParser):
    def _parse_multipart(
        self, stream: IO[bytes], mimetype: str, content_length: int | None, options: dict[str, str]
    ) -> tuple[IO[bytes], Any, Any]:
        model.Session.commit()  # gives back the connection that identified the user; the body may take hours
        form = _Form(self.max_form_memory_size, self.max_form_parts)
        parser = MultipartParser(options.get("boundary", ""), form.callbacks())
        body = flask.request.environ["wsgi.input"]  # `stream` wraps it and copies; uWSGI ends it at its length
        try:
            while chunk := body.read(_READ_SIZE):
                parser.write(chunk)
            if not form.complete:
                raise ValueError("it ends before its last boundary")
        except BaseException as error:
            for _, file in form.files:
                file.close()  # frees the space now, and not at some later garbage collection
            if isinstance(error, ValueError):  # Werkzeug would go on with an empty form
                raise BadRequest(f"The form is not valid: {error}") from None
            raise
        return io.BytesIO(), self.cls(form.fields), self.cls(form.files)


class _Form:
    def __init__(self, largest_field: int | None, most_parts: int | None) -> None:
        self.fields: list[tuple[str, str]] = []
        self.files: list[tuple[str, FileStorage]] = []
        self.complete = False
        self._largest_field, self._most_parts = largest_field, most_parts
        self._headers, self._header_name, self._header_value = Headers(), bytearray(), bytearray()
        self._name = ""
        self._content: IO[bytes] = io.BytesIO()

    def callbacks(self) -> Any:
        return {
            "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_headers_finished": self._begin_content,
            "on_part_data": self._write,
            "on_part_end": self._end_part,
            "on_end": lambda: setattr(self, "complete", True),
        }

    def _end_header(self) -> None:
        self._headers.add(self._header_name.decode(), self._header_value.decode(errors="replace"))
        self._header_name.clear()
        self._header_value.clear()

    def _begin_content(self) -> None:
        if self._most_parts and len(self.fields) + len(self.files) >= self._most_parts:
            raise RequestEntityTooLarge
        disposition = parse_options_header(self._headers.get("Content-Disposition"))[1]
        self._name = disposition.get("name", "")
        self._content = Spool() if "filename" in disposition else io.BytesIO()
        if "filename" in disposition:
            file = FileStorage(self._content, disposition["filename"], self._name, headers=self._headers)
            self.files.append((self._name, file))

    def _write(self, data: bytes, start: int, end: int) -> None:
        self._content.write(memoryview(data)[start:end])
        if isinstance(self._content, io.BytesIO) and self._largest_field and self._content.tell() > self._largest_field:
            raise RequestEntityTooLarge

    def _end_part(self) -> None:
        if isinstance(self._content, io.BytesIO):
            self.fields.append((self._name, self._content.getvalue().decode(errors="replace")))
        self._content.seek(0)
        self._headers = Headers()
