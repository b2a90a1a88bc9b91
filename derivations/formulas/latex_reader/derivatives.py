"""The grammar of derivatives: quotients of differentials, and primes on brackets."""

import re
from dataclasses import replace

from derivations.formulas.latex_reader.arithmetic import DERIVATIVE_AT_POINT, TIMES
from derivations.formulas.latex_reader.calls import BRACKETS
from derivations.formulas.latex_reader.integrals import IntegralReader
from derivations.formulas.latex_reader.parts import Level, Part, called
from derivations.formulas.latex_reader.probes import are_equal
from derivations.formulas.latex_reader.symbols import flattened, read_symbol, split, starts_symbol
from derivations.formulas.latex_reader.tokens import END, SHORT_PARTIAL, Token, Tokens

_VARIABLES = {"s", "t", "u", "v", "w", "x", "y", "z", "theta", "phi", "varphi", "tau", "xi"}
_DIFFERENTIALS = ("d", r"\partial", r"\dd")


def _fixed_call(part: Part, variable: str) -> str | None:
    """Return the f of f(a), if the variable is not in a."""
    call = re.fullmatch(r"(\w+)'*[(\[]([^()\[\]]*)[)\]]", part.text)
    return call[1] if call and variable not in re.findall(r"\w+", call[2]) else None


def _is_shift(text: str, variable: str) -> bool:
    """Whether it is the variable plus something that does not depend on it."""
    return are_equal(text, f"{variable} + " + re.sub(rf"\b{variable}\b", "0", text))


class DerivativeReader(IntegralReader):
    def primary(self) -> Part:
        if self.peek().text in ("(", "[") and self.primes_after_bracket():
            return self.primed_bracket()
        return self.derivative() or super().primary()

    def primes_after_bracket(self) -> int:
        return self.reader(self.tokens[self.position + len(self.bracket() or ()) + 2 :]).primes()

    def primed_bracket(self) -> Part:
        """Nobody differentiates an integer part, so square brackets group here too."""
        before = self.tokens[self.position - 1] if self.position else END
        body, order = self.whole(self.take_bracket()), self.primes()
        variable = self.implied_variable(body)
        if variable is None or self.glyphs.setdefault("'", variable) != variable or self.function_named(before):
            raise self.refusal("it is not clear in which variable the prime differentiates. Write \\frac{d}{dx}")
        if _fixed_call(body, variable) in self.vocabulary.sequences or self.starts_point():
            raise self.refusal(DERIVATIVE_AT_POINT)
        orders = [Part(str(order))] if order > 1 else []
        return called("diff", body, Part(variable, names=frozenset([variable])), *orders)

    def implied_variable(self, body: Part) -> str | None:
        """Return the time of an ODE, or else x, t or z if no other letter in the body looks like a variable."""
        vocabulary = self.vocabulary
        if body.names & {*vocabulary.functions, *vocabulary.matrices} or "matrix(" in body.text:
            return None
        if vocabulary.continuous:
            return None if vocabulary.is_fixed(body.names) else vocabulary.index
        found = body.names & _VARIABLES
        is_clear = len(found) == 1 and found <= {"x", "t", "z"} and body.names.isdisjoint(vocabulary.sequences)
        return min(found) if is_clear else None

    def derivative(self) -> Part | None:
        r"""Read \frac{d^2 x}{dt^2}, \frac{d}{dt} x or dx/dt. Return None if none starts here."""
        start = self.position
        top: Tokens
        bottom: Tokens
        if self.peek().text == r"\frac":
            top, bottom = (self.peek(i).group or (self.peek(i),) for i in (1, 2))
            self.position += 3
        elif self.peek().text in _DIFFERENTIALS and (slash := self.slashed_derivative()):
            top, bottom = slash
        else:
            return None
        if not self.looks_like_derivative(top, bottom):
            self.position = start
            return None
        above, below = self.reader(top[1:]), self.reader(bottom[1:])
        order = flattened(above.argument()) if above.skip("^") else "1"
        symbol = read_symbol(below)
        if (
            below.peek() is not END
            or (flattened(symbol.above or ()) or "1") != order
            or not re.fullmatch(r"\d\d?", order)
        ):
            raise self.refusal("write a derivative in one variable, as in \\frac{d^2 x}{dt^2}")
        variable = replace(symbol, above=None).declared(self.vocabulary) or str(symbol.spelling(self.vocabulary))
        if above.peek() is not END:
            body = self.whole(above.tokens[above.position :])
            self.check_differentiated(top[0], body)
            is_at_index = [self.peek(i).text for i in range(3)] == ["(", variable, ")"] and body.text.isidentifier()
            if function := self.lone_function(above.tokens[above.position :]):
                body = self.at_own_variables(function, variable) or self.as_defined(function, variable, top[0]) or body
            self.position += 3 if is_at_index and not function else 0
            if _fixed_call(body, variable) in self.vocabulary or self.starts_point():
                raise self.refusal(DERIVATIVE_AT_POINT)
        else:
            if self.tokens[start].opened_by == SHORT_PARTIAL:
                self.check_short_partial(variable)
            # Nobody differentiates an integer part, so square brackets group here.
            is_square = self.peek().text == "[" and self.peek(len(self.bracket() or ()) + 2).text not in ("^", "_", "!")
            has_point = self.peek().text == "[" and not is_square
            body = self.whole(self.take_bracket()) if is_square else self.factor()
            if has_point and re.search(rf"\b(at|limit)\(.*, {variable}, ", body.text):
                raise self.refusal(
                    "the value could be put in before or after differentiating. Write [\\frac{d}{dx} f(x)]_{x=a}"
                )
            if self.starts_factor() or self.peek().text in ("/", *TIMES):
                raise self.refusal("it is not clear how far the derivative reaches. Add brackets")
            if variable == self.vocabulary.index and _fixed_call(body, variable) in self.vocabulary.sequences:
                raise self.refusal(DERIVATIVE_AT_POINT)
        orders = [Part(order)] if order != "1" else []
        return replace(called("diff", body, Part(variable, names=frozenset([variable])), *orders), level=Level.POWER)

    def check_short_partial(self, variable: str) -> None:
        r"""\partial_x f often names a function, which then takes the arguments and the power that follow."""
        ahead = self.reader(self.tokens[self.position :])
        if not starts_symbol(ahead.peek()):
            return
        read_symbol(ahead)
        function = self.lone_function(ahead.tokens[: ahead.position])
        if not function or ahead.peek().text != "(":
            return
        arguments = ahead.own_arguments()
        moving = [argument.text for argument in arguments if variable in argument.names]
        is_shift = len(moving) == 1 and _is_shift(moving[0], variable)
        # In \partial_t f(x - t), f has no t of its own.
        is_chain = len(arguments) == 1 and (self.vocabulary.defined.get(function) or ("x",)) != (variable,)
        if moving and not is_chain and (not is_shift or ahead.peek().text == "^"):
            raise self.refusal(
                f"\\partial_{variable} could act on {function} alone, or on all that follows. "
                f"Add brackets, as in \\partial_x (f(2x)) or (\\partial_x f(x))^2, or write [\\partial_x f(x)]_{{x=a}}"
            )

    def at_own_variables(self, function: str, variable: str) -> Part | None:
        r"""Take the (x, y) of \frac{\partial f}{\partial x}(x, y). In (y, x), the x below could be the first place."""
        if self.peek().text != "(" or self.peek().apart:
            return None
        letters = [flattened(tokens) for tokens in split(self.bracket() or (), ",")]
        in_space = [letter for letter in letters if letter != "t"]
        is_plain = {*letters} <= _VARIABLES and len({*letters}) == len(letters) and in_space == sorted(in_space)
        own = self.vocabulary.defined.get(function, ())
        if variable in letters and variable in own and letters.index(variable) != own.index(variable):
            raise self.refusal(
                f"{function} is defined with {variable} in another place, so either argument could be meant. "
                f"Write \\frac{{\\partial}}{{\\partial {variable}}} before {function} and its arguments"
            )
        return called(function, *self.arguments()) if variable in letters and is_plain else None

    def as_defined(self, function: str, variable: str, differential: Token) -> Part | None:
        r"""The J of \frac{\partial J}{\partial b} has the arguments of its definition, if none depends on another."""
        vocabulary = self.vocabulary
        own = vocabulary.defined.get(function, ())
        # While equations are read, it is not yet known which of their names depend on others.
        may_be_total = len(own) > 1 and (differential.text != r"\partial" or not vocabulary.is_statement)
        is_free = {*vocabulary.varying, *vocabulary.abbreviations}.isdisjoint(own)
        if variable not in own or may_be_total or not is_free or self.peek().text in BRACKETS:
            return None
        return called(function, *(Part(name, names=frozenset([name])) for name in own))

    def starts_point(self) -> bool:
        """After dy/dt, a bracket is a factor only if it holds a sum, or a product with a sequence or a function."""
        if self.peek().text != "(":
            return False
        inside = self.whole(tokens := self.bracket() or ())
        is_fixed = self.vocabulary.varying.isdisjoint(re.findall(r"\w+", inside.text))
        return self.is_one_symbol(tokens) or (inside.level > Level.SUM and is_fixed)

    def looks_like_derivative(self, top: Tokens, bottom: Tokens) -> bool:
        r"""In \frac{d - 1}{dn} and \frac{d}{dn + 1}, d is a number."""
        if not (top and len(bottom) > 1 and top[0].text == bottom[0].text in _DIFFERENTIALS):
            return False
        after_d = top[3:4] if flattened(top[1:2]) == "^" else top[1:2]
        is_operand = any(token.text in ("+", "-", r"\cdot") for token in after_d) or len(split(bottom, "+", "-")) > 1
        return starts_symbol(bottom[1]) and not is_operand and not (bottom[1].apart and self.is_known("d"))

    def check_differentiated(self, differential: Token, body: Part) -> None:
        """Beside a declared d, only a sequence or a function in the numerator shows that a derivative is meant."""
        if body.level <= Level.SIGNED:
            raise self.refusal("it is not clear how far the derivative reaches. Add brackets")
        moving = self.vocabulary.varying
        may_be_factor = differential.text == "d" and differential.font != "upright" and self.is_known("d")
        if may_be_factor and moving.isdisjoint(re.findall(r"\w+", body.text)):
            raise self.refusal(
                "d is declared, so this could be a derivative or a fraction. Write \\mathrm{d} or \\cdot"
            )

    def slashed_derivative(self) -> tuple[Tokens, Tokens] | None:
        ahead = self.reader(self.tokens[self.position :])
        ahead.take()
        if ahead.skip("^"):
            ahead.argument()
        if starts_symbol(ahead.peek()):
            read_symbol(ahead)
        middle = ahead.position
        if not (ahead.skip("/") and ahead.skip(*_DIFFERENTIALS) and starts_symbol(ahead.peek())):
            return None
        read_symbol(ahead)
        self.position += ahead.position
        return ahead.tokens[:middle], ahead.tokens[middle + 1 : ahead.position]
