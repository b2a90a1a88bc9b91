"""The grammar of built-in functions, with brackets around their argument or without."""

import re
from dataclasses import replace

from derivations.formulas.functions import FUNCTIONS, SPELLINGS
from derivations.formulas.latex_reader.arithmetic import ArithmeticReader
from derivations.formulas.latex_reader.parts import Call, Level, Part, called, power, times
from derivations.formulas.latex_reader.reach import (
    HYPERBOLIC,
    LOGARITHMS,
    OPERATOR,
    POWER_OF_E,
    REMAINDER,
    WAVES,
    NextFactor,
    ends_before,
    is_multiple,
)
from derivations.formulas.latex_reader.symbols import (
    flattened,
    letter_of,
    separators,
    split,
    starts_symbol,
)
from derivations.formulas.latex_reader.tokens import END, Token, Tokens

LANDAU = ("O", "o", "Omega", "Theta")
BRACKETS = ("(", "[", r"\{")
_OPERATORS = (r"\sum", r"\prod", r"\int")
COUNTING = ("j", "k", "l", "m", "n")
_FREQUENCY = re.compile(r"(omega|lambda)(_?\w)?")
_COMMON = re.compile("log|ln|exp|sin|cos|tan")
_OTHER_SPELLINGS = {
    "ln": "ln", "det": "det", "tr": "trace", "Tr": "trace", "Erf": "erf", "Erfc": "erfc",
    "tg": "tan", "ctg": "cot", "cotg": "cot", "cosec": "csc", "arctg": "atan", "sh": "sinh", "ch": "cosh",
    "cth": "coth",
}  # fmt: skip


class CallReader(ArithmeticReader):
    def next_factor(self, last_sign: str, last: Part, sign: str) -> Part:
        function, apart = self.next_function(), self.peek().apart
        factor = NextFactor(super().next_factor(last_sign, last, sign), sign, function, apart)
        for call in last.calls:
            if not ends_before(call, factor, self.vocabulary.varying):
                raise self.unclear_reach(call.function)
        return factor.part

    def unclear_reach(self, function: str) -> Exception:
        return self.refusal(
            f"it is not clear how far {function} reaches. Put brackets around all of its argument, "
            "or write the other factor first, or a fraction with \\frac"
        )

    def next_function(self) -> str | None:
        """Return the function that the next factor starts with, if any."""
        self.join_letters()
        token, after = self.peek(), self.peek(1)
        if token.text == "e" and after.text == "^" and not self.is_known("e"):
            return POWER_OF_E
        if token.text.lstrip("\\") in LANDAU and after.text == "(":
            return REMAINDER
        return OPERATOR if token.text in _OPERATORS else self.function_named(token)

    def join_letters(self) -> None:
        """Letters that spell a declared name or a function are that word, unless they could be a product too."""
        count = 0
        while re.fullmatch("[A-Za-z]", (t := self.peek(count)).text) and not (count and (t.spaced or t.apart)):
            count += 1
        word = "".join(self.peek(i).text for i in range(count))
        if count < 2 or not (word in self.vocabulary or word in SPELLINGS or word == "pi"):
            if (start := _COMMON.match(word)) and not all(self.is_known(letter) for letter in start[0]):
                raise self.refusal(f"{word} could start with a function. Write \\{start[0]} and a space, or \\cdot")
            return
        if not all(self.is_known(letter) for letter in word):
            self.tokens[self.position : self.position + count] = [replace(self.peek(), text=word, word=True)]
        elif self.vocabulary.is_value(word):
            raise self.refusal(f"{word} could be one name or a product. Write \\mathrm{{{word}}}, or \\cdot")

    def function_named(self, token: Token) -> str | None:
        r"""Return the built-in function that a command such as \sin, or a word such as \mathrm{erf}, stands for."""
        name = token.text.removeprefix("\\")
        if not token.word and (name == token.text or letter_of(token) or name in ("frac", "sqrt")):
            return None
        if token.word and (
            self.vocabulary.is_value(name) or (name in self.vocabulary and name not in (*SPELLINGS, "det"))
        ):
            return None
        return _OTHER_SPELLINGS.get(name) or (name if name in SPELLINGS else None)

    def named_function(self, function: str) -> Part:
        base: list[Part] = []
        exponent, primes = None, self.primes()
        is_inverse = self.peek().text == "^" and flattened(self.peek(1).group or ()) == "-1"
        if is_inverse and function in HYPERBOLIC and not primes:
            function, self.position = f"a{function}", self.position + 2
        while self.peek().text in ("^", "_"):
            if self.take().text == "^" and exponent is None:
                exponent = self.power_on_name(self.script())
            elif function == "log" and not base and self.tokens[self.position - 1].text == "_":
                base = [self.whole(self.script())]
            else:
                raise self.refusal(f"a script on {function} is not known")
        if primes and base:
            raise self.refusal("a prime on a logarithm with a base is not read. Write \\frac{d}{dx}")
        if function in LOGARITHMS and not base and not primes and self.starts_gamma():
            function = "loggamma"
            self.take()
        has_brackets = (self.peek().group or (self.peek(),))[0].text in BRACKETS
        arguments = self.function_arguments(function, has_power=exponent is not None)
        is_gamma = function == "loggamma"  # its brackets are those of the gamma function
        call = (
            Call("log", called("gamma", *arguments), False) if is_gamma else Call(function, arguments[0], has_brackets)
        )
        if base and base[0].text in ("2", "10"):
            function, base = f"log{base[0].text}", []
        value = called(function + "'" * primes, *arguments, *base)
        return replace(power(value, exponent) if exponent else value, calls=(call, *arguments[0].calls))

    def starts_gamma(self) -> bool:
        return (self.peek().text, self.peek(1).text) == (r"\Gamma", "(") and "Gamma" not in self.vocabulary

    def primes(self) -> int:
        r"""Take the primes of \tanh'' or \tanh^{\prime\prime}, and count them."""
        raised = self.peek(1).group or (self.peek(1),)
        if self.peek().text == "^" and all(token.text in (r"\prime", "'") for token in raised):
            self.position += 2
            return len(raised)
        start = self.position
        while self.skip("'"):
            pass
        return self.position - start

    def power_on_name(self, tokens: Tokens) -> Part:
        if flattened(tokens) == "-1" or flattened(tokens).startswith("("):
            raise self.refusal(
                "this could be a power, an inverse or an iterate. Write a name such as \\arcsin, or (f(x))^{-1}"
            )
        return self.whole(tokens)

    def function_arguments(self, function: str, *, has_power: bool) -> list[Part]:
        token = self.peek()
        if token.text in BRACKETS:
            arguments = self.arguments()
            is_one_symbol = len(arguments) == 1 and arguments[0].level == Level.ATOM and arguments[0].inside is None
            takes_bare = function in ("ln", "exp") or FUNCTIONS[SPELLINGS.get(function, "abs")].elementary
            is_doubtful = function == "loggamma" or (takes_bare and (has_power or not is_one_symbol))
            if self.peek().text == "^" and is_doubtful:
                raise self.refusal(f"the power could be inside {function} or outside it. Add brackets")
            if self.peek().text == "!" and (is_doubtful or function in LOGARITHMS):
                raise self.refusal(f"the factorial could be inside {function} or outside it. Add brackets")
        elif token.group is not None:
            arguments = self.group_argument(function)
        else:
            arguments = [self.bare_argument(function)]
        return arguments

    def arguments(self) -> list[Part]:
        return [self.whole(tokens) for tokens in split(self.take_bracket(), ",")]

    def own_arguments(self) -> list[Part]:
        r"""Those of a declared function, where a semicolon may set the parameters apart, as in f(x; \theta)."""
        inside = self.take_bracket()
        if separators(inside, ";") and re.search(r"\d,\d", flattened(inside)):
            raise self.refusal("beside a semicolon, the comma could be that of a decimal. Write only commas")
        return [self.whole(tokens) for tokens in split(inside, ",", ";")]

    def group_argument(self, function: str) -> list[Part]:
        inner = self.reader(self.take().group or ())
        if inner.peek().text in BRACKETS and len(inner.bracket() or ()) + 2 == len(inner.tokens):
            arguments = inner.arguments()
        else:
            arguments = [self.whole(inner.tokens)]
            if arguments[0].level == Level.SUM and len(split(inner.tokens, r"\over")) == 1:
                raise self.refusal("braces are not printed, so the page reads otherwise. Write brackets")
        if self.peek().text in ("^", "!"):
            raise self.refusal(f"the power could be inside {function} or outside it. Add brackets")
        return arguments

    def bare_argument(self, function: str) -> Part:
        r"""The argument of \sin x or \sin 2x. More factors belong to it only where nobody would read them otherwise."""
        if self.peek().text in ("-", "+") or self.peek() is END:
            raise self.refusal(f"put brackets around the argument of {function}")
        argument = last = self.factor()
        if argument.is_number and "e" in argument.text:
            raise self.refusal(f"the power of ten could be inside {function} or outside it. Add brackets")
        while self.starts_factor() and not self.next_function() and starts_symbol(token := self.peek()):
            is_angle = function in WAVES and (last.is_number or last.text in ("pi", *COUNTING))
            is_tight = last.is_number and last is argument and not token.spaced
            is_phase = function in WAVES and self.starts_time(last)
            if token.apart or not (is_angle or is_tight or is_phase):
                break
            last = self.factor()
            if not is_multiple(argument, last, self.vocabulary.varying):
                raise self.unclear_reach(function)
            argument = times(argument, last)
        return argument

    def starts_time(self, last: Part) -> bool:
        r"""Whether a plain x or t follows a frequency, as in \sin\omega t and \cos ax."""
        if not (_FREQUENCY.fullmatch(last.text) or (last.text in ("a", "b") and not self.peek().spaced)):
            return False
        letter = self.peek().text
        is_plain = self.peek(1).text not in ("_", "^", "'", "(")
        return letter in ("x", "t") and is_plain and letter not in self.vocabulary.varying
